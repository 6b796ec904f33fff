#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: python_env
short_description: Give a stack its Python
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Makes a venv at C(<prefix>/gpufleet/venv), or adopts an interpreter. Wheels are installed there.
  - A version that the host lacks is fetched with conda, into C(<prefix>/gpufleet/pythons).
  - The venv is a link to a folder of the store. Each Python version keeps its last one, so changing the version loses
    no package.
  - O(state=absent) keeps the venvs unless O(force=true). An adopted interpreter is never removed.
options:
  version:
    description: The version, quoted, such as V(3.10). The default is what the stack has, else the host's own.
    type: raw
  interpreter:
    description: A Python on the host to use as it is, such as a conda environment's. It must satisfy O(version).
    type: str
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.options.network
  - gpufleet.stack.options.install
  - gpufleet.stack.conda
"""

EXAMPLES = r"""
- name: Ensure that the stack has a Python 3.10 venv
  gpufleet.stack.python_env:
    version: "3.10"

- name: Use a conda environment instead
  gpufleet.stack.python_env:
    interpreter: ~/miniconda3/envs/llm/bin/python
"""

RETURN = r"""
path:
  description: The folder that holds the venv. Null once it is absent.
  returned: success
  type: str
  sample: /usr/local/gpufleet
version:
  description: The exact version.
  returned: success
  type: str
  sample: "3.10.13"
active:
  description: Whether it is the active version.
  returned: when it is installed
  type: bool
changes:
  description: What changed, each with C(component), C(action), C(from), C(to) and C(reason).
  returned: success
  type: list
  elements: dict
python:
  description: The interpreter.
  returned: when it is installed
  type: str
  sample: /usr/local/gpufleet/venv/bin/python
"""

from ..module_utils._components.python import install
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("python_env", install.OPTIONS, install.run)


if __name__ == "__main__":
    main()
