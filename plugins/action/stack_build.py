from __future__ import annotations

from typing import Any

from ..module_utils._base.errors import StackError
from ..plugin_utils._builds import orders as _orders
from ..plugin_utils._config.inputs import Problems
from ..plugin_utils._execution.action import StackAction
from ..plugin_utils._planning.steps import Args, Step

OPTIONS: dict[str, dict[str, Any]] = {
    "role": {"type": "str", "required": True},
    "facts": {"type": "dict"},
    "order": {"type": "dict"},
}


class ActionModule(StackAction):
    def perform(self, args: Args) -> dict[str, Any]:
        args = self.read(OPTIONS, args)
        role, self.facts = args["role"], args["facts"]
        if args["order"] and not self.facts:
            raise StackError("bad-value", "An order needs facts.", "Pass those that were returned with it.")
        alone = args["order"]["alone"] if args["order"] else self.facts is None
        plan = self.plan_stack([role] if alone else self.tagged_roles())
        if plan.problems:
            raise Problems(plan.problems)
        steps = [step for step in plan.steps if alone or step.request.role == role]
        return self._fill(steps, args["order"]) if args["order"] else self._place(steps, alone)

    def _place(self, steps: list[Step], alone: bool) -> dict[str, Any]:
        wanted = [step for index, step in enumerate(steps) if _orders.can_be_ordered(step, steps[:index])]
        builders = self._builders()
        if wanted and not builders:
            self.warn("No host of gpufleet_builders is in this run, so a host that needs a build compiles it itself.")
        if not (wanted and builders) or self._task.check_mode:
            return {"changed": False, "changes": [], "orders": [], "facts": self.facts}
        # A key depends on what is installed, so whatever the builds stand on comes first.
        last = next(index for index, step in enumerate(steps) if step is wanted[-1])
        outcome = self.apply(step for step in steps[:last] if "build" not in step.data)
        placed = [] if outcome.get("failed") else [_orders.place(self.host, step, builders) for step in wanted]
        orders = [
            {**order, "alone": alone, "step": steps.index(step)}
            for step, each in zip(wanted, placed, strict=False)
            for order in each
        ]
        return {**outcome, "orders": orders, "facts": self.facts}

    def _builders(self) -> list[str]:
        """Those within --limit, less any that site.yml could not reach. No variable tells who is within it."""
        inventory, host_variables = self._task.get_variable_manager()._inventory, self.task_vars["hostvars"]
        names = [str(host.name) for host in inventory.get_hosts("gpufleet_builders", ignore_restrictions=True)]
        return [name for name in names if not host_variables[name].get("_gpufleet_plan", {}).get("unreachable")]

    def _fill(self, steps: list[Step], order: dict[str, Any]) -> dict[str, Any]:
        assert self.facts
        self.host.name = builder = order["builder"]
        settings = self.declaration_of(self.task_vars["ansible_delegated_vars"][builder]).settings
        result = _orders.fill(self.host, steps[order["step"]], order, settings, self.facts["gpus"])
        for notice in result.get("notices", ()):
            self.warn(notice)
        if "error" in result:
            error = StackError(**result["error"])
            error.message = f"On the builder {builder}: {error.message}"
            return self.failure([error], result.get("log"), result["excerpt"])
        if "declined" in result:
            rest = " That host builds it itself." if order["last"] else ""
            ordering = self.task_vars["inventory_hostname"]
            self.warn(f"This builder cannot build {order['component']} for {ordering}. {result['declined']}{rest}")
        return {"changed": False, "built": bool(result.get("built")), "key": order["build"]}
