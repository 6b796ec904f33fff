#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: mpi_build
short_description: Build Open MPI or MPICH from source, once for the fleet
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Configures and compiles a source archive with the catalog's recipe, and installs it as C(<prefix>/mpi).
  - Hosts with the same prefix, processor and C library share one build.
  - It is proved as by M(gpufleet.stack.mpi_install), before it becomes the active one.
options:
  implementation:
    description: The default is V(openmpi).
    type: str
    choices: [openmpi, mpich]
  version:
    description: The exact version, quoted. The default is the one in the name of O(src), else the recipe's.
    type: raw
  configure_args:
    description: More arguments for C(configure), such as V(--with-slurm).
    type: list
    elements: str
    default: []
  allow_root:
    description:
      - Whether C(env.sh) lets root start Open MPI's C(mpiexec).
      - The default is V(true) only for root in a container.
    type: bool
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.options.network
  - gpufleet.stack.options.install
  - gpufleet.stack.options.source
  - gpufleet.stack.build
"""

EXAMPLES = r"""
- name: Ensure that the stack has Open MPI 4.1.5, with CUDA support
  gpufleet.stack.mpi_build:
    version: "4.1.5"
    configure_args: [--with-cuda=/usr/local/cuda]
"""

RETURN = r"""
path:
  description: The folder with its C(bin), C(include) and C(lib). Null once it is absent.
  returned: success
  type: str
  sample: /usr/local/mpi-openmpi-4.1.5
version:
  description: The name of this installation.
  returned: success
  type: str
  sample: openmpi-4.1.5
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

from ..module_utils._components.mpi import building
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("mpi_build", building.OPTIONS, building.run)


if __name__ == "__main__":
    main()
