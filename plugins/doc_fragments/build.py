"""Documentation of the options in module_utils/_build/options.py."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  gpu_targets:
    description:
      - The GPU architectures to compile for, such as V(sm_80), V(9.0a) or V(gfx906).
      - The default is those of the host's GPUs and, on a host with none, the project's own choice.
    type: list
    elements: str
  jobs:
    description:
      - How many compilers run at once. The default fits the cores and the memory that the cgroup or O(launcher) allows.
      - After an out-of-memory kill, the build goes on with half as many.
    type: int
  memory_per_job_gib:
    description: How much memory one job needs. The default is the recipe's, else 2.
    type: float
  timeout:
    description: Seconds after which the build's steps are stopped, with every process that they started.
    type: int
  env:
    description: Variables for the build. They are part of its key.
    type: dict
  secret_env:
    description: Variables for the build that reach no log, receipt or result, and are no part of its key.
    type: dict
  cmake_args:
    description: More arguments for CMake, after the recipe's. Build backends get them in E(CMAKE_ARGS).
    type: list
    elements: str
  patches:
    description: Patches to apply with C(-p1), after the recipe's. They are on the controller unless O(remote_src=true).
    type: list
    elements: str
  downloads:
    description:
      - Files and repositories that the project would download while it builds, by name, laid over the recipe's.
      - They are fetched beforehand, through O(mirrors), the store or a bundle. V(false) turns one of the recipe's off.
      - The guide to recipes lists their keys.
    type: dict
  update:
    description:
      - Whether to follow a branch, or a tag that was moved. The controller asks the server, in check mode too.
      - Otherwise a ref keeps meaning the commit that it meant when the fleet first fetched it.
    type: bool
    default: false
  ccache:
    description: Whether to compile through ccache, if the host has it.
    type: bool
    default: true
  keep_tree:
    description:
      - Whether to keep the build tree under O(work_dir). That of a build that failed is always kept.
      - After a change to the source, CMake then compiles only what the change affects.
    type: bool
    default: false
"""
