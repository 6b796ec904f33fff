from __future__ import annotations

from typing import Any

from ..plugin_utils._execution.action import StackAction
from ..plugin_utils._execution.rollback import roll_back
from ..plugin_utils._planning.steps import Args


class ActionModule(StackAction):
    def perform(self, args: Args) -> dict[str, Any]:
        roles = self.tagged_roles()
        if roles is not None and not args.get("components"):
            args["components"] = roles or ["nothing that the tags name"]
        return roll_back(self, **args)
