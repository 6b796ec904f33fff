from __future__ import annotations

from ..plugin_utils._components.platform import GpuPlatform
from ..plugin_utils._execution.action import ModuleAction


class ActionModule(ModuleAction):
    resolver = GpuPlatform()
