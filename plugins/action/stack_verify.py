from __future__ import annotations

from typing import Any

from ..module_utils._operations import verify as _verify
from ..plugin_utils._config.declaration import components
from ..plugin_utils._config.inputs import Problems
from ..plugin_utils._execution.action import StackAction
from ..plugin_utils._execution.verification import verify
from ..plugin_utils._planning.steps import Args
from ..plugin_utils._transport.connection import way_in

OPTIONS = {**_verify.OPTIONS, "facts": {"type": "dict"}}


class ActionModule(StackAction):
    resolves = False

    def perform(self, args: Args) -> dict[str, Any]:
        args = self.read(OPTIONS, args)
        self.facts = known = args.pop("facts")
        # The inventory declares the stack of its own prefix, and of no other.
        declared_here = args["prefix"] == self.declaration.settings["prefix"]
        roles = self.tagged_roles()
        plan = self.plan(self.declaration.requests(roles if declared_here else ()), args)
        if known and any(step.change and step.component == "rccl" for step in plan.steps):
            self.facts = None  # From before it was installed, and only then does it tell its version.
            plan = self.plan(self.declaration.requests(roles if declared_here else ()), args)
        if plan.unresolved:
            raise Problems(plan.unresolved)
        declared = [vars(step.wanted) for step in plan.steps if step.wanted]
        result = verify(self, "stack_verify", args, declared=declared, declared_only=bool(roles))
        if "stack" in result:
            result["stack"].update(
                login=self.declaration.settings["login"],
                declared={name: self.declaration.value(name) for name in components() if self.declaration.value(name)},
                connection=way_in(self._connection),
            )
        return result
