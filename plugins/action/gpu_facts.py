from __future__ import annotations

from typing import Any

from ..module_utils._operations import probe
from ..plugin_utils._execution.host_action import HostAction
from ..plugin_utils._planning.steps import Args, Questions


class ActionModule(HostAction):
    def perform(self, args: Args) -> dict[str, Any]:
        facts = self.probe(self.read(probe.OPTIONS, args), Questions())
        for problem in facts["problems"]:
            self.warn(problem["message"])
        return {"changed": False, "ansible_facts": {"gpu_facts": facts}}
