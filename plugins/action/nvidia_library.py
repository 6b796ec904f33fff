from __future__ import annotations

from ..plugin_utils._components.libraries import NvidiaLibrary
from ..plugin_utils._execution.action import ModuleAction


class ActionModule(ModuleAction):
    resolver = NvidiaLibrary()
