from __future__ import annotations

from ..plugin_utils._components.rocm import RocmInstall
from ..plugin_utils._execution.action import ModuleAction


class ActionModule(ModuleAction):
    resolver = RocmInstall()
