from __future__ import annotations

from ..plugin_utils._components.tensorrt import TensorrtInstall
from ..plugin_utils._execution.action import ModuleAction


class ActionModule(ModuleAction):
    resolver = TensorrtInstall()
