#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: tensorrt_install
short_description: Install TensorRT from NVIDIA's archive or its pip packages
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Installs one TensorRT beside any others, proves it by loading it and asking its version, and makes it active.
  - If the loader would pick another version of C(libnvinfer), it says which file, and why.
  - Needs no root, no CUDA toolkit and no GPU.
options:
  version:
    description: The release, quoted. V(10.7) means the installed 10.7.x, else the catalog's newest.
    type: raw
    required: true
  cuda_version:
    description:
      - The CUDA version to pick the build for, quoted.
      - The default is the stack's, else that of the host's toolkit, else the newest that the driver runs.
    type: raw
  method:
    description: Where it comes from.
    type: str
    choices:
      tarball: NVIDIA's C(.tar.gz) or C(.tar.zst) archive, with headers and C(trtexec).
      pip: NVIDIA's pip packages, which hold only the libraries.
    default: tarball
  runtime:
    description: Which runtime O(method=pip) installs. An archive holds all three.
    type: str
    choices: [full, lean, dispatch]
    default: full
  exclude:
    description: Patterns of file names to leave out, such as V(*_static.a).
    type: list
    elements: str
    default: []
  accept_eula:
    description: Whether you accept NVIDIA's licence. Without it the archive is not downloaded from NVIDIA.
    type: bool
    default: false
  python:
    description:
      - The interpreter on the host that gets the bindings. Without it, none are installed.
      - They find the libraries through C(env.sh), or through the loader's cache if the stack is system-wide.
    type: str
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.options.network
  - gpufleet.stack.options.install
  - gpufleet.stack.options.source
seealso:
  - module: gpufleet.stack.nvidia_library
"""

EXAMPLES = r"""
- name: Ensure that TensorRT 10.7 is installed, with bindings in a conda environment
  gpufleet.stack.tensorrt_install:
    version: "10.7.0.23"
    accept_eula: true
    python: /opt/conda/envs/llm/bin/python

- name: Install from an archive on the controller, without its largest files
  gpufleet.stack.tensorrt_install:
    version: "10.7.0.23"
    src: TensorRT-10.7.0.23.Linux.x86_64-gnu.cuda-12.6.tar.gz
    exclude: ["*_static.a", "*_win*"]

- name: Ensure that an old release and its bindings are gone
  gpufleet.stack.tensorrt_install:
    version: "10.1"
    state: absent
"""

RETURN = r"""
path:
  description: The link to this version. Null once it is absent.
  returned: success
  type: str
  sample: /usr/local/tensorrt-10.7.0.23
version:
  description: The exact version.
  returned: success
  type: str
  sample: "10.7.0.23"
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

from ..module_utils._components.nvidia import tensorrt
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("tensorrt_install", tensorrt.OPTIONS, tensorrt.run)


if __name__ == "__main__":
    main()
