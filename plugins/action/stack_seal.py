from __future__ import annotations

from typing import Any

from ..module_utils._base.errors import StackError
from ..module_utils._operations.seal import operation
from ..plugin_utils._config.inputs import Problems
from ..plugin_utils._execution import results
from ..plugin_utils._execution.action import StackAction
from ..plugin_utils._planning.steps import Args


class ActionModule(StackAction):
    def perform(self, args: Args) -> dict[str, Any]:
        if self.declaration.problems:  # A misspelt variable could mean another prefix or work_dir than was meant.
            raise Problems(self.declaration.problems)
        args = self.read(operation.OPTIONS, {"toolkits": self.declaration.settings["seal_toolkits"], **args})
        result = self.host.work("stack_seal", args, {"title": "seal"})
        for notice in result.pop("notices", ()):
            self.warn(notice)
        if "error" in result:
            return self.failure([StackError(**result["error"])], result.get("log"), result["excerpt"])
        return {**result, "diff": results.diff(result["changes"])} if self._task.diff else result
