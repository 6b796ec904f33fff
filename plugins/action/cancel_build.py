from __future__ import annotations

from typing import Any

from ..module_utils._base.errors import StackError
from ..module_utils._operations import cancel_build
from ..plugin_utils._execution.action import StackAction
from ..plugin_utils._planning.steps import Args


class ActionModule(StackAction):
    def perform(self, args: Args) -> dict[str, Any]:
        result = self.host.work("cancel_build", self.read(cancel_build.OPTIONS, args), {"title": "cancel"})
        if "error" in result:
            raise StackError(**result["error"])
        return result
