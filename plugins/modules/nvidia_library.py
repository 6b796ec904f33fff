#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: nvidia_library
short_description: Install an exact version of cuDNN, NCCL or cuBLAS
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Installs one version beside any others, as a folder with C(include/) and C(lib/), and makes it active.
  - Proves it by loading it and asking its version and, where there is a CUDA toolkit, by compiling against it.
  - In C(env.sh) and in the loader's cache it comes before the toolkit's own copy.
options:
  name:
    description: The library.
    type: str
    choices: [cublas, cudnn, nccl]
    required: true
  version:
    description: The exact version, quoted. A shorter one means what is installed, else the catalog's newest.
    type: raw
    required: true
  cuda_version:
    description:
      - The CUDA version to pick the build for, quoted.
      - The default is the stack's, else that of the host's toolkit, else the newest that the driver runs.
    type: raw
  method:
    description: Where it comes from. The default is V(redist) with O(src) or O(checksum), else V(pip).
    type: str
    choices:
      redist: NVIDIA's redistributable archive.
      pip: NVIDIA's pip package. No Python environment is changed.
      system: Packages from the host's apt or dnf repositories. They stay when O(state=absent) removes the links.
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.options.network
  - gpufleet.stack.options.install
  - gpufleet.stack.options.source
seealso:
  - module: gpufleet.stack.tensorrt_install
"""

EXAMPLES = r"""
- name: Ensure that cuDNN 9.5.1.17 is installed and active
  gpufleet.stack.nvidia_library:
    name: cudnn
    version: "9.5.1.17"

- name: Install NCCL from system packages, even if the image holds them at another version
  gpufleet.stack.nvidia_library:
    name: nccl
    version: "2.23.4"
    method: system
    force: true
  become: true
"""

RETURN = r"""
path:
  description: The link to this version. Null once it is absent.
  returned: success
  type: str
  sample: /usr/local/cudnn-9.5.1.17
version:
  description: The exact version.
  returned: success
  type: str
  sample: "9.5.1.17"
active:
  description: Whether it is the active version.
  returned: when it is installed
  type: bool
changes:
  description: What changed, each with C(component), C(action), C(from), C(to) and C(reason).
  returned: success
  type: list
  elements: dict
other_copies:
  description: Other versions that programs on this host would load. Each is also shown as a warning.
  returned: when the host was changed
  type: list
  elements: dict
  contains:
    path:
      description: The library.
      type: str
    message:
      description: Its version, who loads it, and why.
      type: str
"""

from ..module_utils._components.nvidia import libraries
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("nvidia_library", libraries.OPTIONS, libraries.run)


if __name__ == "__main__":
    main()
