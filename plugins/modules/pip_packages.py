#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: pip_packages
short_description: Install Python packages from indexes, and check that they import
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Installs into the stack's Python, in the stack's environment, and then imports each package.
  - What is installed satisfies a loose requirement. A package that lost a file is reinstalled at the same version.
  - Builds that the stack depends on, such as a vendor's torch and its own mpi4py, are never replaced.
options:
  packages:
    description: Requirements, such as V(polygraphy==0.49.9) or V(NAME @ URL). pip resolves them together.
    type: list
    elements: str
    required: true
    aliases: [name]
  python:
    description: An interpreter on the host, such as a conda environment's. The default is the stack's.
    type: str
  index_url:
    description: The main index for these packages, in place of O(indexes.url).
    type: str
  extra_index_url:
    description: Indexes for these packages besides O(indexes.extra).
    type: list
    elements: str
    default: []
  pre:
    description: Whether previews may be chosen.
    type: bool
    default: false
  dependencies:
    description: Whether to install their dependencies too.
    type: bool
    default: true
  imports:
    description: The modules to import as a check, or V([]) for none. The default is each package's own module.
    type: list
    elements: str
  env:
    description: Environment variables for pip, and for the builds that it starts.
    type: dict
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.options.network
  - gpufleet.stack.options.install
"""

EXAMPLES = r"""
- name: Ensure that TensorRT-LLM is installed from NVIDIA's index
  gpufleet.stack.pip_packages:
    name: tensorrt_llm==0.11.0
    extra_index_url: https://pypi.nvidia.com
"""

RETURN = r"""
packages:
  description: Each package by name, with its C(version), its C(imports), and C(ours) if gpufleet installed it.
  returned: when they are installed
  type: dict
python:
  description: The interpreter.
  returned: when they are installed
  type: str
  sample: /usr/local/gpufleet/venv/bin/python
changes:
  description: What changed, each with C(component), C(action), C(from), C(to) and C(reason).
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._components.pip import install, survey
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("pip_packages", install.OPTIONS, install.run, survey.run)


if __name__ == "__main__":
    main()
