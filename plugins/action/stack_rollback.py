from __future__ import annotations

from ..module_utils._base.options import Args
from ..module_utils._runtime.call import Result
from ..plugin_utils._execution.action import StackAction
from ..plugin_utils._execution.rollback import roll_back


class ActionModule(StackAction):
    def perform(self, args: Args) -> Result:
        roles = self.tagged_roles()
        if roles is not None and not args.get("components"):
            args["components"] = roles or ["nothing that the tags name"]
        reply = roll_back(self, args)
        return {**reply, **self.diff(reply["changes"])}
