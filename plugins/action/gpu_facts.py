from __future__ import annotations

from ..module_utils._base.options import Args
from ..module_utils._operations import probe
from ..module_utils._runtime.call import Result
from ..plugin_utils._execution.host_action import HostAction
from ..plugin_utils._planning.questions import Questions

OPTIONS = probe.OPTIONS


class ActionModule(HostAction):
    def perform(self, args: Args) -> Result:
        facts = self.probe(self.read(OPTIONS, args), Questions())
        for problem in facts["problems"]:
            self.host.warn(problem["message"])
        return {"changed": False, "ansible_facts": {"gpu_facts": facts}}
