#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: system_packages
short_description: Install system packages with apt or dnf
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Installs the packages that the host lacks, in one transaction, and upgrades none that it has.
  - Waits for another process's package lock. A host that has every package needs no root.
  - O(force=true) lifts a hold that stands in the way, and lets O(state=absent) remove what gpufleet did not install.
options:
  packages:
    description:
      - Each is V(NAME), V(NAME=VERSION), or a mapping with the keys C(apt) and C(dnf) where their names differ.
      - A version may leave out its epoch and revision, and may hold C(*).
    type: list
    elements: raw
    required: true
    aliases: [name]
  lock_timeout:
    description: How many seconds to wait for the package lock.
    type: int
    default: 600
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.options.network
  - gpufleet.stack.options.install
"""

EXAMPLES = r"""
- name: Ensure that the build's system packages are installed
  gpufleet.stack.system_packages:
    packages:
      - git
      - libnccl2=2.23.4
      - {apt: rapidjson-dev, dnf: rapidjson-devel}
"""

RETURN = r"""
packages:
  description: Each package by name, with its C(version), and C(ours) if gpufleet installed it.
  returned: when gpufleet has installed a package on this host
  type: dict
changes:
  description: What changed, each with C(component), C(action), C(from), C(to) and C(reason).
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._components.packages import install
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("system_packages", install.OPTIONS, install.run)


if __name__ == "__main__":
    main()
