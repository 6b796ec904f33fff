from __future__ import annotations

from ..plugin_utils._execution.action import ModuleAction
from ..plugin_utils._planning.environment import Environment


class ActionModule(ModuleAction):
    resolver = Environment()
