from __future__ import annotations

from ..plugin_utils._components.tools import BuildTool
from ..plugin_utils._execution.action import ModuleAction


class ActionModule(ModuleAction):
    resolver = BuildTool()
