from __future__ import annotations

from ..plugin_utils._components.python import PythonEnv
from ..plugin_utils._execution.action import ModuleAction


class ActionModule(ModuleAction):
    resolver = PythonEnv()
