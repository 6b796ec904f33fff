from __future__ import annotations

from ..module_utils._base.options import Args
from ..module_utils._operations.seal import operation
from ..module_utils._runtime.call import Result
from ..plugin_utils._config.inputs import Problems
from ..plugin_utils._execution.action import StackAction


class ActionModule(StackAction):
    def perform(self, args: Args) -> Result:
        if self.planner.problems:  # A misspelt variable could mean another prefix or work_dir than was meant.
            raise Problems(self.planner.problems)
        args = self.read(operation.OPTIONS, {"toolkits": self.declaration.settings["seal_toolkits"], **args})
        reply = self.host.work("stack_seal", args, {"title": "seal"})
        return {**reply, **self.diff(reply["changes"])}
