from __future__ import annotations

from ..plugin_utils._components.packages import SystemPackages
from ..plugin_utils._execution.action import ModuleAction


class ActionModule(ModuleAction):
    resolver = SystemPackages()
