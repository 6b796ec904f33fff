"""Options of every module that builds. The doc fragment `build` documents them."""

from __future__ import annotations

from .._base.options import Options

BUILD: Options = {
    "gpu_targets": {"type": "list", "elements": "str"},
    "jobs": {"type": "int"},
    "memory_per_job_gib": {"type": "float"},
    "timeout": {"type": "int"},
    "env": {"type": "dict"},
    "secret_env": {"type": "dict", "no_log": False},  # The action sends its values in the call, which is no_log.
    "cmake_args": {"type": "list", "elements": "str"},
    "patches": {"type": "list", "elements": "str"},
    "downloads": {"type": "dict"},
    "update": {"type": "bool", "default": False},
    "ccache": {"type": "bool", "default": True},
    "keep_tree": {"type": "bool", "default": False},
}

# What proves a wheel, in a recipe and in build_wheel.
CHECKS: Options = {
    "imports": {"type": "list", "elements": "str"},
    "device_code": {"type": "bool"},
    "files": {"type": "list", "elements": "str"},
    "keep": {"type": "list", "elements": "str"},
    "commands": {"type": "list", "elements": "raw"},
    "gpu_commands": {"type": "list", "elements": "raw"},
    "tests": {
        "type": "dict",
        "options": {
            "paths": {"type": "list", "elements": "str"},
            "args": {"type": "list", "elements": "str"},
            "requirements": {"type": "list", "elements": "str"},
            "env": {"type": "dict"},
            "timeout": {"type": "int"},
            "allow_failures": {"type": "bool"},
            "rerun": {"type": "str"},
        },
    },
}
