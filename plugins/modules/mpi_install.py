#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: mpi_install
short_description: Give a stack one MPI, from system packages or conda, or as it exists
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Puts one MPI's C(mpicc), C(mpiexec), headers and libraries under C(<prefix>/mpi), first on the stack's paths.
  - Proves it by compiling a program, and starting two ranks that see each other and reduce a value.
  - O(state=absent) leaves system packages and an existing MPI where they are.
  - M(gpufleet.stack.mpi_build) builds one from source, and M(gpufleet.stack.mpi_python) ties mpi4py to it.
options:
  implementation:
    description: The default is V(openmpi) or, for O(method=existing), whichever is there.
    type: str
    choices: [openmpi, mpich]
  method:
    description: Where it comes from.
    type: str
    choices: [system, conda, existing]
    default: system
  version:
    description: The version, quoted, such as V(4.1). conda fetches it; the other methods only check it.
    type: raw
  mpi_home:
    description: For O(method=existing), the folder on the host whose C(bin) has it. The default is the one on C(PATH).
    type: str
    aliases: [path]
  compiler:
    description: The C compiler for C(mpicc) to call, in place of the one that it was built with.
    type: str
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
  - gpufleet.stack.conda
"""

EXAMPLES = r"""
- name: Ensure that the stack uses the distribution's Open MPI
  gpufleet.stack.mpi_install:
    implementation: openmpi

- name: Use the cluster's own MPI
  gpufleet.stack.mpi_install:
    method: existing
    environment_modules: [mpi/openmpi/4.1.5]
"""

RETURN = r"""
path:
  description: The folder with its C(bin), C(include) and C(lib). Null once it is absent.
  returned: success
  type: str
  sample: /usr/local/mpi-openmpi-system
version:
  description: The name of this installation.
  returned: success
  type: str
  sample: openmpi-system
release:
  description: The MPI's own version, as it was when it was installed.
  returned: when it is installed
  type: str
  sample: "4.1.4"
soname:
  description: Its library.
  returned: when it is installed
  type: str
  sample: libmpi.so.40
changes:
  description: What changed, each with C(component), C(action), C(from), C(to) and C(reason).
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._components.mpi import installation
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("mpi_install", installation.OPTIONS, installation.run)


if __name__ == "__main__":
    main()
