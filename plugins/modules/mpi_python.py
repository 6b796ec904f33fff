#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: mpi_python
short_description: Tie mpi4py to the stack's MPI
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Makes an installed mpi4py load the stack's MPI, whether or not C(env.sh) is sourced, and proves that with two ranks.
  - An mpi4py that is for another MPI is replaced in the stack's own venv. Elsewhere that needs O(force=true).
options:
  python:
    description: An interpreter on the host, such as a conda environment's. The default is the stack's.
    type: str
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.options.network
  - gpufleet.stack.options.install
"""

EXAMPLES = r"""
- name: Ensure that mpi4py is installed
  gpufleet.stack.pip_packages:
    name: mpi4py
    imports: []

- name: Ensure that it works with the stack's MPI
  gpufleet.stack.mpi_python:
"""

RETURN = r"""
path:
  description: The Python's site-packages. Null once it is absent.
  returned: success
  type: str
version:
  description: The version of mpi4py.
  returned: success
  type: str
  sample: "4.1.2"
changes:
  description: What changed, each with C(component), C(action), C(from), C(to) and C(reason).
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._components.mpi import python
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("mpi_python", python.OPTIONS, python.run)


if __name__ == "__main__":
    main()
