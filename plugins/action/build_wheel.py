from __future__ import annotations

from ..plugin_utils._components.wheels import BuildWheel
from ..plugin_utils._execution.action import ModuleAction


class ActionModule(ModuleAction):
    resolver = BuildWheel()
