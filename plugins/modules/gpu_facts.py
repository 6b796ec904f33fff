#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: gpu_facts
short_description: Read a host's GPUs, toolchains and installed stack
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Reads in one call what a plan needs to know. It writes nothing, and needs neither root nor a GPU driver.
options:
  deep:
    description: Hash every installed file. Otherwise only those whose time has changed are hashed.
    type: bool
    default: false
  system_wide:
    description: As for M(gpufleet.stack.cuda_runfile).
    type: bool
  login:
    description: Also report whether the user's start-up files agree with this setting.
    type: bool
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
"""

EXAMPLES = r"""
- name: Read the host
  gpufleet.stack.gpu_facts:

- name: Show its GPUs
  ansible.builtin.debug:
    var: ansible_facts.gpu_facts.gpus
"""

RETURN = r"""
ansible_facts:
  description: Facts to add.
  returned: success
  type: dict
  contains:
    gpu_facts:
      description: Also C(hostname), C(kernel), C(arch), C(glibc), C(cpus), C(root), C(container) and C(nvswitches).
      type: dict
      contains:
        os:
          description: C(id), C(version), C(codename), C(name) and C(package_manager).
          type: dict
        gpus:
          description: Each GPU's C(address), C(vendor), C(vendor_id), C(device_id), C(name) and C(arch).
          type: list
          elements: dict
        driver:
          description: The loaded NVIDIA driver's C(version), and in C(problem) what nvidia-smi complains of. Or null.
          type: dict
        memory:
          description: Bytes C(total), the cgroup's C(limit), and C(available) within both.
          type: dict
        compilers:
          description: Versions by command.
          type: dict
        programs:
          description: Paths of build tools, or null, by command.
          type: dict
        pythons:
          description: Each Python's C(version) and C(path).
          type: list
          elements: dict
        toolkits:
          description: The C(path), C(nvcc) and C(version) of each CUDA toolkit that gpufleet did not install.
          type: list
          elements: dict
        platforms:
          description: The C(kind), C(path), C(version) and C(compiler) of each CUDA, ROCm, DTK and PPU SDK.
          type: list
          elements: dict
        prefix:
          description: Its C(path), bytes C(free), and whether it C(exists), is C(writable) or is mounted C(noexec).
          type: dict
        work_dir:
          description: The same for O(work_dir).
          type: dict
        stack:
          description: In C(receipts), each installation's C(component), C(version), C(path), C(active) and C(drift).
          type: dict
"""

import json

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base import options
from ..module_utils._base.errors import StackError, from_os_error
from ..module_utils._facts import quick_start  # noqa: F401  # pylint: disable=unused-import
from ..module_utils._operations import probe


def main() -> None:
    module = AnsibleModule(argument_spec={**probe.OPTIONS, **options.CALL}, supports_check_mode=True)
    call = json.loads(module.params["_call"] or "{}")
    try:
        module.exit_json(facts=probe.probe(module.params, call.get("questions", {})))
    except StackError as error:
        module.exit_json(error=error.to_dict())
    except OSError as error:
        module.exit_json(error=from_os_error(error).to_dict())


if __name__ == "__main__":
    main()
