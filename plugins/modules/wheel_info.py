#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: wheel_info
short_description: Tell which accelerator a package is built for
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Reads a wheel, an sdist, a source folder or a library, and returns the report of C(gpufleet inspect).
  - It needs no CUDA or ROCm tools, unpacks nothing to disk, and runs none of the package's code.
options:
  path:
    description:
      - A wheel, an sdist, a source folder or a library. Give this or O(requirement).
      - It is on the controller, and is read there, unless O(remote_src=true).
    type: str
    aliases: [src]
  remote_src:
    description: Whether O(path) is on the host.
    type: bool
    default: false
  requirement:
    description:
      - A name with optional versions, such as V(lmdeploy==0.7.1). The host's pip fetches its wheel.
      - In check mode the task is skipped.
    type: str
  python_version:
    description: Fetch O(requirement) for this Python, quoted, such as V(3.10). The default is the host's own.
    type: raw
  gpu:
    description: Also judge whether it runs on this GPU, such as V(sm_86), V(gfx906) or V(ppu).
    type: str
  driver_version:
    description: With an NVIDIA O(gpu), the driver's version or the CUDA version that it supports, quoted.
    type: raw
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.options.network
"""

EXAMPLES = r"""
- name: Read a wheel on the host
  gpufleet.stack.wheel_info:
    path: /srv/wheels/kernels-1.0-cp310-cp310-linux_x86_64.whl
    remote_src: true
    gpu: sm_90
    driver_version: "560.35.05"
  register: kernels

- name: Stop unless it runs there
  ansible.builtin.assert:
    that: kernels.runs_on.runs
    fail_msg: "{{ kernels.runs_on.reason }}"

- name: See what a private index really serves
  gpufleet.stack.wheel_info:
    requirement: torch==2.5.1
    indexes: {url: "https://pip.example/simple"}
"""

RETURN = r"""
file:
  description: What was read. The result also has the other fields that C(docs/inspect.md) lists.
  returned: success
  type: str
accelerator:
  description: V(cuda), V(rocm), V(ppu) or V(none).
  returned: success
  type: str
evidence:
  description: The signs of that accelerator, strongest first.
  returned: success
  type: list
  elements: str
cu_sources:
  description: How many C(.cu) files it holds.
  returned: success
  type: int
device_code:
  description: Whether any binary holds device code.
  returned: success
  type: bool
sass:
  description: The NVIDIA architectures that it holds machine code for.
  returned: success
  type: list
  elements: str
  sample: [sm_80, sm_90a]
ptx:
  description: The architectures that it holds PTX for.
  returned: success
  type: list
  elements: str
  sample: [compute_90]
gfx:
  description: The AMD and DCU architectures that it holds code for.
  returned: success
  type: list
  elements: str
  sample: [gfx906]
needed_gpu_libs:
  description: The sonames of the GPU libraries that it links.
  returned: success
  type: list
  elements: str
runs_on:
  description: Whether it C(runs) on the C(gpu), and the C(reason).
  returned: with O(gpu)
  type: dict
"""

from ..module_utils._operations import wheel_info
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("wheel_info", wheel_info.OPTIONS, wheel_info.on_host)


if __name__ == "__main__":
    main()
