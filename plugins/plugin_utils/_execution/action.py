"""Actions that plan and apply steps."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any, ClassVar

from ...module_utils._base.errors import StackError
from .._bundle import using
from .._config.declaration import components
from .._config.inputs import Problems, plain
from .._planning import sharing
from .._planning.planner import Environment, Plan, make_plan, questions_for
from .._planning.resolving import outcomes, stack
from .._planning.steps import Args, Request, Resolver, Step
from . import results
from .host_action import HostAction

# Imported once here, before Ansible forks for each host. It keeps no bytecode of a collection, so an action that
# plans nothing saves a quarter of a second as a HostAction.
components()


class StackAction(HostAction):
    resolves = True
    """Whether its plan asks the package indexes about what pip would install."""

    def plan(self, requests: list[Request], shared: Mapping[str, Any]) -> Plan:
        """Probes, unless the facts are known, and plans. `shared` has the options that hold for the whole prefix."""
        if not any(isinstance(request.resolver, Environment) for request in requests):
            args = {name: shared.get(name) for name in Environment.options}
            self.declaration.add(requests, Request(Environment(), args, "gpufleet", "environment"))
        first_look = self.facts is None
        facts = self.facts or self.probe(requests[-1].args, questions_for(requests))
        if self.declaration.settings["bundle"]:
            plan = using.planned(self.declaration, requests, facts, self.host)
        else:
            if first_look and self.resolves:
                facts[outcomes.FACT] = stack.resolve(self.declaration, requests, facts, self.host)
            plan = make_plan(self.declaration, requests, facts)
        for warning in plan.warnings if first_look else ():
            self.warn(warning)
        return plan

    def tagged_roles(self) -> list[str] | None:
        """The roles that `--tags` and `--skip-tags` leave, or None for all of them."""
        run, skip = (set(plain(self.task_vars.get(f"ansible_{kind}_tags", []))) for kind in ("run", "skip"))
        # A tag of the user's own, as on import_playbook, stands for the whole stack unless components are named too.
        own = run.isdisjoint(components()) and run & set(plain(self._task.tags)) - {"always", "verify"}
        everything = not run or own or run & {"all", "tagged"}
        roles = [name for name in components() if (everything or name in run) and name not in skip]
        return None if len(roles) == len(components()) else roles

    def plan_stack(self, roles: Collection[str] | None) -> Plan:
        first_look = self.facts is None
        plan = self.plan(self.declaration.requests(roles), self.declaration.settings)
        if first_look and self.facts:
            sharing.of_this_run(self.facts).add(self.host.name, sharing.profile(self.declaration, self.facts))
        return plan

    def apply(self, steps: Iterable[Step]) -> dict[str, Any]:
        """Runs each step that changes something, until one fails. `steps` in the result has each one's own result."""
        outcome: dict[str, Any] = {"changes": [], "steps": {}}
        for step in steps:
            runs = step.change and not self._task.check_mode
            result = step.request.resolver.run(self.host, step) if runs else self._foresee(step)
            for notice in result.pop("notices", ()):
                self.warn(notice)
            if "error" in result:
                outcome.update(self.failure([StackError(**result["error"])], result.get("log"), result["excerpt"]))
                break
            outcome["changes"] += result.pop("changes")
            outcome["steps"][step.component] = result
        outcome["changed"] = bool(outcome["changes"])
        if self._task.diff:
            outcome["diff"] = results.diff(outcome["changes"])
        return outcome

    def _foresee(self, step: Step) -> dict[str, Any]:
        assert self.facts
        prefix, wanted = self.facts["prefix"]["path"], step.wanted
        result = {
            **step.foreseen,
            "changed": bool(step.change),
            "changes": [step.change.to_dict()] if step.change else [],
        }
        if not wanted:
            return {"path": f"{prefix}/gpufleet/env.sh", **result}
        if not wanted.present:
            return {**result, "path": None, "version": None}
        receipt = self.facts["stack"]["receipts"].get(wanted.id)
        if receipt and not (step.change and step.change.installs):
            result.update(receipt["details"], path=receipt["path"], version=receipt["version"])
            return {**result, "active": receipt["active"] or wanted.activate}
        path = f"{prefix}/{wanted.id}" if wanted.in_store else None
        return {"path": path, "version": wanted.version, "active": wanted.activate, **result}


class ModuleAction(StackAction):
    """The action of a module that installs: a plan of one request."""

    resolver: ClassVar[Resolver]

    def perform(self, args: Args) -> dict[str, Any]:
        request = Request(self.resolver, args, self.resolver.module)
        self.declaration.problems.clear()  # They concern variables that a module does not read.
        self.declaration.warnings.clear()
        plan = self.plan(self.declaration.add([], request), request.args)
        if plan.problems:
            raise Problems(plan.problems)
        outcome = self.apply(plan.steps)
        own = next(step for step in plan.steps if step.request is request)
        return {**outcome.pop("steps").get(own.component, {}), **outcome}
