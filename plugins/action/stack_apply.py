from __future__ import annotations

from typing import Any

from ..plugin_utils._config.declaration import components
from ..plugin_utils._config.inputs import Problems
from ..plugin_utils._execution.action import StackAction
from ..plugin_utils._planning.steps import Args

OPTIONS: dict[str, dict[str, Any]] = {"role": {"type": "str", "required": True}, "facts": {"type": "dict"}}


class ActionModule(StackAction):
    def perform(self, args: Args) -> dict[str, Any]:
        args = self.read(OPTIONS, args)
        role, self.facts = args["role"], args["facts"]
        if role != "environment" and (role not in components() or self.declaration.value(role) is None):
            self.warn(f"gpufleet_{role} is not declared, so the role {role} has nothing to do.")
            return {"changed": False, "changes": [], "steps": {}}
        # Planning is pure: the same facts give the plan that stack_plan showed, with no call to the host.
        alone = self.facts is None
        plan = self.plan_stack([role] if alone else self.tagged_roles())
        if plan.problems:
            raise Problems(plan.problems)
        return self.apply(step for step in plan.steps if alone or step.request.role == role)
