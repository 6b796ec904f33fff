"""Documentation of the options in module_utils/_base/fleet_options.py that two modules share."""

from __future__ import annotations


class ModuleDocFragment:
    GPU_CHECKS = r"""
options:
  gpu_count:
    description: How many GPUs must answer on each host.
    type: int
  all_reduce:
    description: An all-reduce by nccl-tests or rccl-tests. Each of the two runs only if its floor is set.
    type: dict
    suboptions:
      min_bandwidth:
        description: The lowest bus bandwidth between the GPUs of one host, in GB/s.
        type: float
      min_bandwidth_across:
        description: The lowest bus bandwidth across hosts, in GB/s.
        type: float
      group:
        description: The inventory group whose hosts reduce together.
        type: str
        default: all
      program:
        description: The program, as a path on the hosts or a name on the stack's C(PATH).
        type: str
        default: all_reduce_perf
      size:
        description: The size of the message.
        type: str
        default: 1G
      timeout:
        description: Seconds after which it counts as hung, the wait for an allocation included.
        type: int
        default: 900
  node_name:
    description: The name by which the scheduler knows the host. The default is its host name.
    type: str
"""
