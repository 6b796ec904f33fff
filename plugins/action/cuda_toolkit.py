from __future__ import annotations

from ..plugin_utils._components.cuda import CudaToolkit
from ..plugin_utils._execution.action import ModuleAction


class ActionModule(ModuleAction):
    resolver = CudaToolkit()
