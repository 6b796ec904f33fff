#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: stack_bundle
short_description: Survey what a host's stack takes from the network
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Writes the host's archives, sources, packages and package sources to a file on the controller, from which
    C(gpufleet bundle) gathers them and C(gpufleet plan --addresses) lists their addresses.
  - The host needs no network, and its stack is not changed. The file holds the inventory's credentials.
  - With C(gpufleet_bundle) set, other modules call this one to unpack a bundle's packages on the host.
options:
  folder:
    description: A private folder on the controller, which gets one file for each host.
    type: str
    required: true
  whole:
    description: Whether to survey the whole stack. With V(false), only what a run would install now.
    type: bool
    default: true
  for_lock:
    description: Survey for C(gpufleet lock), which also needs each version, and the settings of the host's pip.
    type: dict
    version_added: 0.2.0
    suboptions:
      file:
        description: The lock whose pins stay. The default is C(gpufleet_lock).
        type: str
      otherwise:
        description: The lock if neither names one.
        type: str
        default: gpufleet.lock
      upgrade:
        description: The packages and components to choose anew, or V(*) for all.
        type: list
        elements: str
        default: []
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
attributes:
  diff_mode:
    description: Shows what changes.
    support: none
"""

EXAMPLES = r"""
- name: Survey what the host needs
  gpufleet.stack.stack_bundle:
    folder: /home/admin/surveys
"""

RETURN = r"""
changes:
  description: Always empty.
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._operations import bundle
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("stack_bundle", bundle.OPTIONS, bundle.run)


if __name__ == "__main__":
    main()
