from __future__ import annotations

from ..plugin_utils._components.cuda import CudaRunfile
from ..plugin_utils._execution.action import ModuleAction


class ActionModule(ModuleAction):
    resolver = CudaRunfile()
