#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: rocm_install
short_description: Adopt a ROCm or DTK, or install a pinned ROCm from packages
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Compiles a kernel with it, and puts its environment into C(env.sh). The kernel driver is not installed.
  - O(state=absent) removes only the packages and repositories that this module added.
options:
  version:
    description: The release, quoted. It can be left out to adopt whichever the host has.
    type: raw
  method:
    description: Where ROCm comes from.
    type: str
    default: auto
    choices:
      auto: The host's own if it matches, else V(distribution) on Debian and Fedora, and V(amd) elsewhere.
      existing: A ROCm or DTK that is on the host already. It is never changed or removed.
      amd: AMD's repository. Releases install side by side, each in C(/opt/rocm-<version>).
      distribution: The operating system's own packages, in C(/usr).
  rocm_path:
    description: The folder of a ROCm or DTK to adopt.
    type: str
    aliases: [path]
  packages:
    description: Replaces the packages that the catalog lists. C({version}) stands for the release.
    type: list
    elements: str
  users:
    description: Users to add to the groups C(render) and C(video), which own the devices.
    type: list
    elements: str
    default: []
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.options.network
  - gpufleet.stack.options.install
"""

EXAMPLES = r"""
- name: Ensure that ROCm 6.2.4 is installed, and that two users may use the GPUs
  gpufleet.stack.rocm_install:
    version: "6.2.4"
    users: [build, slurm]

- name: Adopt the cluster's DTK
  gpufleet.stack.rocm_install:
    rocm_path: /public/software/compiler/dtk-24.04.3
"""

RETURN = r"""
path:
  description: Its folder. Null once it is absent.
  returned: success
  type: str
  sample: /opt/rocm-6.2.4
version:
  description: The exact version.
  returned: success
  type: str
  sample: "6.2.4"
packages:
  description: The packages that gpufleet installed.
  returned: when it is installed
  type: list
  elements: str
changes:
  description: What changed, each with C(component), C(action), C(from), C(to) and C(reason).
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._components.rocm import installing
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("rocm_install", installing.OPTIONS, installing.run)


if __name__ == "__main__":
    main()
