#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: cuda_runfile
short_description: Install a CUDA toolkit from NVIDIA's runfile
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Installs one CUDA release beside any others, proves it by compiling and linking a kernel, and makes it active.
  - Checks the driver, compiler, C library, GPUs and disk space before it changes anything.
  - Needs no root and no GPU. Takes back what the installer does to C(/usr/local/cuda) and C(/etc/ld.so.conf.d).
options:
  version:
    description:
      - The release, quoted. V(12.6) means the installed 12.6.x, else the catalog's newest.
      - V(auto) means what is installed, else the newest release that the host accepts.
    type: raw
    required: true
  accept_eula:
    description: Whether you accept NVIDIA's licence. The installer does not run without it.
    type: bool
    default: false
  components:
    description: What to install. The toolkit always is. V(driver) needs root, and O(state=absent) does not remove it.
    type: list
    elements: str
    choices: [toolkit, driver]
    default: [toolkit]
  host_compiler:
    description: The C++ compiler for nvcc, where the default one is too new. C(env.sh) exports it.
    type: str
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.options.network
  - gpufleet.stack.options.install
  - gpufleet.stack.options.source
seealso:
  - module: gpufleet.stack.cuda_toolkit
"""

EXAMPLES = r"""
- name: Ensure that CUDA 12.6.3 is installed and active
  gpufleet.stack.cuda_runfile:
    version: "12.6.3"
    accept_eula: true

- name: Stage another release from a file on the controller
  gpufleet.stack.cuda_runfile:
    version: "12.8.1"
    src: cuda_12.8.1_570.124.06_linux.run
    accept_eula: true
    activate: false

- name: Ensure that an old release is gone
  gpufleet.stack.cuda_runfile:
    version: "12.4.1"
    state: absent
"""

RETURN = r"""
path:
  description: The link to this version. Null once it is absent.
  returned: success
  type: str
  sample: /usr/local/cuda-12.6.3
version:
  description: The exact version.
  returned: success
  type: str
  sample: "12.6.3"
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

from ..module_utils._components.cuda import runfile
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("cuda_runfile", runfile.OPTIONS, runfile.run)


if __name__ == "__main__":
    main()
