#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: cuda_toolkit
short_description: Install a CUDA toolkit from archives, pip or conda, or adopt one
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Gives the same layout, checks and proof as M(gpufleet.stack.cuda_runfile), from other sources.
options:
  method:
    description: Where the toolkit comes from.
    type: str
    required: true
    choices:
      redist: NVIDIA's redistributable archives. O(src) is their manifest, and the archives lie beside it.
      pip: NVIDIA's Python packages, which hold nvcc from CUDA 13 on.
      conda: conda-forge's packages, through the host's micromamba, mamba or conda.
      existing: A toolkit that is on the host already. It is never changed or removed.
  version:
    description:
      - The release, as for M(gpufleet.stack.cuda_runfile). Only O(method=existing) can do without it.
    type: raw
  components:
    description:
      - What to install besides the compiler and runtime, in the method's own names.
      - For V(redist) these are components such as V(libcublas), and with none the whole toolkit is installed.
      - For V(pip) they are extras such as V(cublas) or V(all), and for V(conda) packages such as V(libcublas-dev).
    type: list
    elements: str
    default: []
  channels:
    description: The channels for O(method=conda).
    type: list
    elements: str
    default: [conda-forge]
  cuda_home:
    description: The toolkit's folder on the host, for O(method=existing). The default is the first one that matches.
    type: str
    aliases: [path]
  accept_eula:
    description: Has no effect, since none of these methods asks. It lets a declaration keep it when its method changes.
    type: bool
    default: false
  host_compiler:
    description: The C++ compiler for nvcc, where the default one is too new. C(env.sh) exports it.
    type: str
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.options.network
  - gpufleet.stack.options.install
  - gpufleet.stack.options.source
"""

EXAMPLES = r"""
- name: Ensure that the newest CUDA that this host accepts is installed
  gpufleet.stack.cuda_toolkit:
    method: pip
    version: auto
    components: [cublas]

- name: Adopt the toolkit that came with the image
  gpufleet.stack.cuda_toolkit:
    method: existing
    cuda_home: /usr/local/cuda-12.4
"""

RETURN = r"""
path:
  description: The link to this version. Null once it is absent.
  returned: success
  type: str
  sample: /usr/local/cuda-13.0.2
version:
  description: The exact version.
  returned: success
  type: str
  sample: "13.0.2"
active:
  description: Whether it is the active version.
  returned: when it is installed
  type: bool
changes:
  description: What changed, each with C(component), C(action), C(from), C(to) and C(reason).
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._components.cuda import toolkit
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("cuda_toolkit", toolkit.OPTIONS, toolkit.run)


if __name__ == "__main__":
    main()
