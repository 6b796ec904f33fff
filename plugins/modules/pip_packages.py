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
  - Installs into the next copy of the stack's venv, checks and imports the packages there, and then switches to it.
    Any other Python is changed in place, and put back if that fails.
  - Give one of O(packages), O(requirements) and O(project). Each file is downloaded once for all hosts.
  - What is installed satisfies a loose requirement. A package or dependency that lost a file is reinstalled at the
    same version.
  - Builds that the stack depends on, such as a vendor's torch and its own mpi4py, are never replaced.
options:
  packages:
    description: Requirements, such as V(polygraphy==0.49.9) or V(NAME @ URL). They are resolved together.
    type: list
    elements: str
    aliases: [name]
  requirements:
    description: A C(requirements.txt) or C(pylock.toml) on the controller.
    type: str
    version_added: 0.2.0
  project:
    description: A project's folder or C(pyproject.toml) on the controller. Only its dependencies are installed.
    type: str
    version_added: 0.2.0
  extras:
    description: The extras of O(project), or of a C(pylock.toml), to install too.
    type: list
    elements: str
    version_added: 0.2.0
  groups:
    description: The dependency groups of O(project), or of a C(pylock.toml), to install too.
    type: list
    elements: str
    version_added: 0.2.0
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
  as_of:
    description:
      - A day, such as V(2024-07-17). What the requirements leave open gets that day's releases, where they fit.
      - The default is the preset's. V(none) takes the newest releases.
    type: str
    version_added: 0.2.0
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

- name: Ensure that a project's requirements are installed
  gpufleet.stack.pip_packages:
    requirements: requirements.txt
"""

RETURN = r"""
packages:
  description: Each package by name, with its C(version), its C(imports), and C(ours) if gpufleet installed it.
  returned: when they are installed
  type: dict
brought:
  description: The versions of their dependencies, by name.
  returned: when they are installed
  type: dict
  version_added: 0.2.0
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
