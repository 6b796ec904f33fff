"""The settings of GPU checks and of rolling upgrades. Each is also the variable `gpufleet_<name>`."""

from __future__ import annotations

from .options import Options

GPU_CHECKS: Options = {
    "gpu_count": {"type": "int"},
    "all_reduce": {
        "type": "dict",
        "options": {
            "min_bandwidth": {"type": "float"},
            "min_bandwidth_across": {"type": "float"},
            "group": {"type": "str", "default": "all"},
            "program": {"type": "str", "default": "all_reduce_perf"},
            "size": {"type": "str", "default": "1G"},
            "timeout": {"type": "int", "default": 900},
        },
    },
    "node_name": {"type": "str"},
}

UPGRADE: Options = {
    "upgrade_canary": {"type": "int", "default": 1},
    "upgrade_batch": {"type": "str", "default": "10%"},
    "upgrade_max_failures": {"type": "int", "default": 0},
    "upgrade_drain_timeout": {"type": "int", "default": 86400},
    "upgrade_check": {"type": "list", "elements": "str"},
    "scheduler": {"type": "str", "choices": ["auto", "slurm", "kubernetes", "none"], "default": "auto"},
    "scheduler_path": {"type": "str"},
    "node_name": {"type": "str"},
}
