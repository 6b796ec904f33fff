from __future__ import annotations

from ..module_utils._base.options import Args, Options
from ..module_utils._runtime.call import Result
from ..plugin_utils._config.inputs import Problems, plain
from ..plugin_utils._execution import stack_facts
from ..plugin_utils._execution.action import StackAction

OPTIONS: Options = {"role": {"type": "str", "required": True}, "facts": {"type": "dict"}}


class ActionModule(StackAction):
    def perform(self, args: Args) -> Result:
        args = self.read(OPTIONS, args)
        role, self.facts = args["role"], args["facts"]
        if role != "environment" and role not in self.planner.declared():
            self.host.warn(f"gpufleet_{role} is not declared, so the role {role} has nothing to do.")
            return {"changed": False, "changes": [], "steps": {}}
        # Planning is pure: the same facts give the plan that stack_plan showed, with no call to the host.
        alone = self.facts is None
        plan = self.plan_stack([role] if alone else self.tagged_roles())
        if plan.problems:
            raise Problems(plan.problems)
        assert self.facts
        steps = [step for step in plan.steps if alone or step.role == role]
        applied = self.apply(plan, steps)
        # Facts that were handed in are from before the roles that have run since.
        known = None if alone else plain(self.task_vars["ansible_facts"].get(stack_facts.NAME))
        known = stack_facts.after(known or stack_facts.of_host(self.facts), steps, applied)
        return {**self.result_of(applied), "steps": applied.steps, "ansible_facts": {stack_facts.NAME: known}}
