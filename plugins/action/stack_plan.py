from __future__ import annotations

from ..module_utils._base.options import Args
from ..module_utils._runtime.call import Result
from ..plugin_utils._execution import approval, stack_facts, summary
from ..plugin_utils._execution.action import StackAction

OPTIONS = {"resolve": {"type": "bool", "default": False}}


class ActionModule(StackAction):
    def perform(self, args: Args) -> Result:
        args = self.read(OPTIONS, args)
        plan = self.plan_stack(self.tagged_roles())
        assert self.facts
        changes = summary.changes(plan, self.facts)
        result: dict[str, object] = {
            "changed": False,
            "changes": changes,
            "roles": list(dict.fromkeys(each["role"] for each in changes)),
            "declared": list(self.planner.declared()),
            **summary.of_host(self.facts),
        }
        if plan.problems:
            return {**result, **self.failure(plan.problems)}
        # `gpufleet apply --plan` sets it, so that a saved plan holds in any playbook.
        approved = self.task_vars.get("_gpufleet_approved")
        if args["resolve"] or approved is not None:
            result["resolved"] = resolved = approval.resolve(plan, self.host, self.facts)
            if approved is not None:
                approval.require(approved, self.host.name, resolved)
        for note in approval.loose_ends(plan) if args["resolve"] else ():
            self.host.warn(note)
        known = {stack_facts.NAME: stack_facts.of_host(self.facts)}
        return {**result, "problems": [], "facts": self.facts, "ansible_facts": known}
