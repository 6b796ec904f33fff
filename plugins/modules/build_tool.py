#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: build_tool
short_description: Ensure that a build tool is new enough
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Does nothing if the host's own CMake, ninja, ccache or git-lfs meets the requirement.
  - Otherwise it installs one under the prefix, first on the stack's C(PATH). The host's own is left as it is.
options:
  name:
    description: A tool in the catalog's C(tools.yml), such as V(cmake), V(ninja), V(ccache) or V(git-lfs).
    type: str
    required: true
  requirement:
    description: A range such as V(>=3.24), a quoted version such as V(3.28), or V(any).
    type: raw
    default: any
  method:
    description:
      - Where it comes from. Any but V(auto) installs it even if the host has its own.
      - V(auto) is pip for CMake and ninja. For the others it is the system's package, if that is sure to be new enough
        and there is root, and else conda.
    type: str
    choices: [auto, pip, conda, system]
    default: auto
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.options.network
  - gpufleet.stack.options.install
  - gpufleet.stack.conda
"""

EXAMPLES = r"""
- name: Ensure that CMake is 3.24 or newer
  gpufleet.stack.build_tool:
    name: cmake
    requirement: ">=3.24"
"""

RETURN = r"""
path:
  description: The folder whose C(bin) holds the tool. Null if the host's own is used.
  returned: success
  type: str
  sample: /usr/local/cmake-3.31.6
version:
  description: The tool's version, or V(system) for a system package that gpufleet installed.
  returned: success
  type: str
  sample: "3.31.6"
changes:
  description: What changed, each with C(component), C(action), C(from), C(to) and C(reason).
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._components.tools import install
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("build_tool", install.OPTIONS, install.run)


if __name__ == "__main__":
    main()
