from __future__ import annotations

from ..plugin_utils._components.pip.resolver import PipPackages
from ..plugin_utils._execution.action import ModuleAction


class ActionModule(ModuleAction):
    resolver = PipPackages()
