#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: gpu_platform
short_description: Make the host's ROCm, DTK or PPU SDK a part of the stack
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Finds the platform that O(platform) names, compiles a kernel with it, and puts its environment into C(env.sh).
  - On a DCU or PPU it pins the vendor's builds of torch and Triton in the stack's Python.
  - The platform's own files are never changed or removed.
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.options.network
  - gpufleet.stack.options.install
"""

EXAMPLES = r"""
- name: Ensure that the stack builds with the PPU SDK
  gpufleet.stack.gpu_platform:
    platform:
      kind: ppu

- name: Adopt the DTK that a module gives
  gpufleet.stack.gpu_platform:
    environment_modules: [compiler/dtk/24.04]
"""

RETURN = r"""
path:
  description: The platform's folder. Null if there is none to adopt.
  returned: success
  type: str
  sample: /usr/local/PPU_SDK
version:
  description: The vendor's number for it.
  returned: success
  type: str
  sample: "1.4.2"
platform:
  description: Its C(kind), C(path), C(version), C(compiler) and C(language_version).
  returned: when it is adopted
  type: dict
changes:
  description: What changed, each with C(component), C(action), C(from), C(to) and C(reason).
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._components.platform import adoption
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("gpu_platform", adoption.OPTIONS, adoption.run)


if __name__ == "__main__":
    main()
