"""Actions that plan and apply steps."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import ClassVar, cast

from ...module_utils._base.errors import StackError
from ...module_utils._base.options import Args
from ...module_utils._operations.probe import Facts
from ...module_utils._runtime.call import Result
from ...module_utils._state.changes import staged_replacement
from ...module_utils._state.wanted import ChangeDict
from .._bundle import using
from .._components.registry import components
from .._config.inputs import Problems, plain
from .._planning import sharing
from .._planning.environment import Environment
from .._planning.planner import Plan, Planner, questions_for
from .._planning.resolver import Request, Resolver, copies
from .._planning.steps import Step
from .._transport.host import Reply
from . import venv_switch
from .host_action import HostAction

# Imported once here, before Ansible forks for each host. It keeps no bytecode of a collection, so an action that
# plans nothing saves a quarter of a second as a HostAction.
components()


@dataclass
class Applied:
    changes: list[ChangeDict] = field(default_factory=list)
    steps: dict[str, Result] = field(default_factory=dict)
    """Each one's own return values, by component."""
    error: StackError | None = None


class StackAction(HostAction):
    looks_up = True
    """Whether its plan may ask a network, such as the package indexes about what pip would install."""

    @functools.cached_property
    def planner(self) -> Planner:
        return Planner(self.declaration, components())

    def plan(self, requests: list[Request], shared: Args) -> Plan:
        """Probes, unless the facts are known, and plans. `shared` has the options that hold for the whole prefix."""
        if not any(isinstance(request.resolver, Environment) for request in requests):
            args = {name: shared.get(name) for name in Environment.options}
            self.planner.add(requests, Request(Environment(), args, "gpufleet", "environment"))
        first_look = self.facts is None
        facts = self.facts or self.probe(requests[-1].args, questions_for(requests))
        self.declaration.approved_versions = plain(self.task_vars.get("_gpufleet_versions", {}).get(self.host.name, {}))
        if self.declaration.settings["bundle"]:
            plan = using.planned(self.planner, requests, facts, self.host)
        else:
            for component in components().values() if first_look and self.looks_up else ():
                if component.look_up:
                    component.look_up(
                        requests, facts, self.host, lambda some: self.planner.plan(copies(some), facts).steps
                    )
            plan = self.planner.plan(requests, facts)
        for warning in plan.warnings if first_look else ():
            self.host.warn(warning)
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
        plan = self.plan(self.planner.requests(roles), self.declaration.settings)
        if first_look and self.facts:
            sharing.of_this_run(self.facts).add(self.host.name, sharing.profile(self.planner, self.facts))
        return plan

    def apply(self, plan: Plan, steps: Iterable[Step]) -> Applied:
        """Runs each of these steps that changes something, until one fails."""
        assert self.facts
        applied = Applied()
        for step in steps:
            try:
                runs = step.change and not self._task.check_mode
                reply = (
                    plan.resolvers[step].run(self.host, step)
                    if runs and not step.is_drafted
                    else _predicted(step, self.facts)
                )
                in_use = venv_switch.end_draft(self.host, plan, step) if runs and step.ends_draft else None
            except StackError as error:
                applied.error = error
                break
            for change in reply.pop("changes"):
                is_staged = step.only_stages and change["component"] == step.component and not reply.get("active")
                applied.changes.append(change | {"staged": True} if is_staged else change)
            applied.steps[step.component] = reply
            if in_use is False:
                _note_waiting(applied, plan)
        return applied

    def result_of(self, applied: Applied) -> Result:
        result = {"changed": bool(applied.changes), "changes": applied.changes, **self.diff(applied.changes)}
        return {**result, **self.failure([applied.error])} if applied.error else result


def _note_waiting(applied: Applied, plan: Plan) -> None:
    """What went into a draft that still waits is staged, and what was only to be activated has not changed."""
    drafted = {
        step.component for step in plan.steps if step.venv_receipts and not (step.wanted and step.wanted.in_store)
    }
    kept = (each for each in applied.changes if each["component"] not in drafted or each["action"] != "activate")
    applied.changes = [
        cast(ChangeDict, {**each, "staged": True}) if each["component"] in drafted else each for each in kept
    ]
    applied.steps.update({name: {**reply, "active": False} for name, reply in applied.steps.items() if name in drafted})


def _predicted(step: Step, facts: Facts) -> Reply:
    """What the module would return."""
    prefix, state, wanted = facts["prefix"]["path"], facts["stack"], step.wanted
    reply = {**step.predicted, "changed": bool(step.change), "changes": [step.change.to_dict()] if step.change else []}
    if not wanted:
        return {"path": f"{prefix}/gpufleet/env.sh", **reply}
    if not wanted.present:
        return {**reply, "path": None, "version": None}
    draft = state.get("draft")
    is_drafted = draft and step.draft and step.draft["token"] == draft["token"] and draft["receipts"].get(wanted.id)
    installed = is_drafted or state["receipts"].get(wanted.id)
    receipt = staged_replacement(wanted, state) or installed
    if receipt and installed and not step.installs:
        path = installed["path"] if wanted.activate else receipt["path"]
        reply.update(receipt["details"], path=path, version=receipt["version"])
        return {**reply, "active": step.args["activate"] if is_drafted else receipt["active"] or wanted.activate}
    coming = f"{prefix}/{wanted.id}" if wanted.in_store else None
    return {"path": coming, "version": wanted.version, "active": wanted.activate, **reply}


class ModuleAction(StackAction):
    """The action of a module that installs: a plan of one request."""

    resolver: ClassVar[Resolver]

    def perform(self, args: Args) -> Result:
        request = Request(self.resolver, args, self.resolver.module)
        self.planner.problems.clear()  # They concern variables that a module does not read.
        self.planner.warnings.clear()
        self.declaration.lock = None
        plan = self.plan(self.planner.add([], request), request.args)
        if plan.problems:
            raise Problems(plan.problems)
        applied = self.apply(plan, plan.steps)
        own = next(step for step in plan.steps if plan.resolvers[step] is self.resolver)
        return {**applied.steps.get(own.component, {}), **self.result_of(applied)}
