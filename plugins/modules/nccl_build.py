#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: nccl_build
short_description: Build NCCL from source, once for the fleet
version_added: 0.2.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Compiles NCCL for O(gpu_targets) with the catalog's recipe, and installs it as C(<prefix>/nccl). It needs no GPU.
  - It is proved as by M(gpufleet.stack.nvidia_library), before it becomes the active one.
options:
  version:
    description:
      - The exact version, quoted. The default is the one in O(ref) or in the name of O(src), else the recipe's.
      - A source of another version is refused before it is compiled.
    type: raw
  git:
    description: The repository. The default is NVIDIA's.
    type: str
  ref:
    description: A tag, branch or commit. The default is the tag of O(version), such as V(v2.22.3-1).
    type: str
  src:
    description: An archive or a folder of NCCL's source, in place of O(git). A path on the controller, or a URL.
    type: str
  cuda_home:
    description: The toolkit to build with. The default is the stack's, else the host's.
    type: str
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.options.network
  - gpufleet.stack.options.install
  - gpufleet.stack.options.source
  - gpufleet.stack.build
seealso:
  - module: gpufleet.stack.nvidia_library
"""

EXAMPLES = r"""
- name: Ensure that the stack has NCCL 2.22.3 with the site's patch, for the A100
  gpufleet.stack.nccl_build:
    version: "2.22.3"
    gpu_targets: [sm_80]
    patches: [nccl-timeouts.patch]
"""

RETURN = r"""
path:
  description: The link to this version. Null once it is absent.
  returned: success
  type: str
  sample: /usr/local/nccl-2.22.3
version:
  description: The exact version.
  returned: success
  type: str
  sample: "2.22.3"
built:
  description: Whether this call compiled it.
  returned: when it changed
  type: bool
changes:
  description: What changed, each with C(component), C(action), C(from), C(to) and C(reason).
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._components.nvidia import nccl_building
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("nccl_build", nccl_building.OPTIONS, nccl_building.run)


if __name__ == "__main__":
    main()
