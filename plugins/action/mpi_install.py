from __future__ import annotations

from ..plugin_utils._components.mpi.resolver import MpiInstall
from ..plugin_utils._execution.action import ModuleAction


class ActionModule(ModuleAction):
    resolver = MpiInstall()
