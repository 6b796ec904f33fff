from __future__ import annotations

from ..plugin_utils._components.rccl import RocmRccl
from ..plugin_utils._execution.action import ModuleAction


class ActionModule(ModuleAction):
    resolver = RocmRccl()
