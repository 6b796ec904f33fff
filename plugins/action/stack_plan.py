from __future__ import annotations

from typing import Any

from ..plugin_utils._config.declaration import components
from ..plugin_utils._execution import approval, summary
from ..plugin_utils._execution.action import StackAction
from ..plugin_utils._planning.steps import Args

OPTIONS = {"resolve": {"type": "bool", "default": False}}


class ActionModule(StackAction):
    def perform(self, args: Args) -> dict[str, Any]:
        args = self.read(OPTIONS, args)
        plan = self.plan_stack(self.tagged_roles())
        assert self.facts
        changes = summary.changes(plan, self.facts)
        result: dict[str, Any] = {
            "changed": False,
            "changes": changes,
            "roles": list(dict.fromkeys(each["role"] for each in changes)),
            "declared": [name for name in components() if self.declaration.value(name) is not None],
            **summary.of_host(self.facts),
        }
        if plan.problems:
            return {**result, **self.failure(plan.problems)}
        # `gpufleet apply --plan` sets it, so that a saved plan holds in any playbook.
        approved = self.task_vars.get("_gpufleet_approved")
        if args["resolve"] or approved is not None:
            result["resolved"] = approval.resolve(plan, self.host, self.facts)
        if approved is not None:
            approval.require(approved, self.host.name, result["resolved"])
        for note in approval.loose_ends(plan) if args["resolve"] else ():
            self.warn(note)
        return {**result, "problems": [], "facts": self.facts}
