#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_check
short_description: Measure an all-reduce across hosts
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Does nothing unless O(all_reduce.min_bandwidth_across) is set.
  - The first host of O(all_reduce.group) starts one process on each host of that group that is in the play.
options:
  nodes:
    description: The names by which Slurm or SSH know the hosts. With it, every host that runs the task starts one.
    type: list
    elements: str
  launcher:
    description: An C(srun) command that allocates the GPUs. Without one, the stack's C(mpiexec) starts the processes.
    type: list
    elements: str
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
  - gpufleet.stack.fleet.gpu_checks
"""

EXAMPLES = r"""
- name: Require 180 GB/s across the play's hosts
  gpufleet.stack.fleet_check:
    all_reduce:
      min_bandwidth_across: 180
    launcher: [srun, --mpi=pmix, --gpus-per-node=8]
"""

RETURN = r"""
checks:
  description: The check, as M(gpufleet.stack.stack_verify) returns them. Empty on the hosts that did not start it.
  returned: when the check ran, also if it failed
  type: list
  elements: dict
"""

from ..module_utils._operations import gpu_checks
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("fleet_check", gpu_checks.ACROSS_OPTIONS, gpu_checks.across_hosts)


if __name__ == "__main__":
    main()
