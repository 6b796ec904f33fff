from __future__ import annotations

from ..plugin_utils._components.driver.resolver import GpuDriver
from ..plugin_utils._execution.action import ModuleAction


class ActionModule(ModuleAction):
    resolver = GpuDriver()
