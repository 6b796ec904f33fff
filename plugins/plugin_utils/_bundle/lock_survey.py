"""A host's part in `gpufleet lock`: its stack as a new host would get it, at the versions that are to stay."""

from __future__ import annotations

import copy
from collections.abc import Collection, Sequence
from dataclasses import asdict
from pathlib import Path

from ...module_utils._base.names import normal_name
from ...module_utils._base.options import Option
from ...module_utils._operations.probe import Facts
from .._builds import pins
from .._config.inputs import Problems
from .._config.lock import Lock, LockedComponent
from .._packages import surveying
from .._planning import locking
from .._planning.planner import Plan, Planner
from .._planning.steps import Step
from .._transport.host import Host
from . import needs
from .survey import ForLock, SurveyedStep

OPTION: Option = {
    "type": "dict",
    "options": {
        "file": {"type": "str"},
        "otherwise": {"type": "str", "default": "gpufleet.lock"},
        "upgrade": {"type": "list", "elements": "str", "default": []},
    },
}
EVERYTHING = "*"


def is_upgraded(name: str, upgrade: Collection[str]) -> bool:
    """`name` is a package's, or a component's such as `libraries.cudnn`."""
    spellings = {EVERYTHING, *map(normal_name, (name, *name.split(".")))}
    return not spellings.isdisjoint(each if each == EVERYTHING else normal_name(each) for each in upgrade)


def kept(path: Path, upgrade: Collection[str]) -> Lock:
    """What the lock that is there already holds still."""
    lock = Lock.read(path) if path.exists() else Lock()
    lock.components = [each for each in lock.components if not is_upgraded(each["name"], upgrade)]
    lock.is_binding = False
    return lock


def surveyed(planner: Planner, actual: Plan, facts: Facts, host: Host, upgrade: Collection[str]) -> list[SurveyedStep]:
    lock, empty = planner.declaration.lock, without_receipts(facts)
    assert lock
    declared = {
        locking.name_of_request(each.where, each.args): locking.declared_version(each.args)
        for each in planner.requests()
    }

    def entry(step: Step) -> LockedComponent:
        name, version = locking.name_of_request(step.where, step.args), step.wanted and step.wanted.version
        return LockedComponent(
            name=name, declared=declared[name], machine=facts["arch"], version=version or "", files={}
        )

    # What the host has installed stays, so that locking a fleet changes nothing on it.
    lockable = {
        entry(step)["name"] for step in planner.plan(planner.requests(), empty).steps if locking.is_lockable(step)
    }
    installed = [
        entry(step)
        for step in actual.steps
        if step.role and step.wanted and step.wanted.present and step.wanted.version
    ]
    lock.components += [
        each for each in installed if each["name"] in lockable and not is_upgraded(each["name"], upgrade)
    ]
    for source in (each for step in actual.steps if step.build for each in step.build.sources()):
        name = pins.locked_name(source)
        lock.sources += [{"source": name, "pin": source.pin}] if name and source.pin else []
    plan = planner.plan(planner.requests(), empty)
    if plan.unresolved:
        raise Problems(plan.unresolved)
    steps = [step for step in plan.steps if step.args.get("state") != "absent"]
    asking = [(step, need) for step in steps for need in step.downloads.pip if step.module != "mpi_python"]
    questions = [
        surveying.question(need, _python(step, steps, facts) if need.for_target else None, step.args)
        for step, need in asking
    ]
    surveys = surveying.ask(host, host.settings, None, questions) if asking else []
    found = []
    for step in steps:
        own = [(need, survey) for (its, need), survey in zip(asking, surveys, strict=True) if its is step]
        for need, survey in own:
            survey["python"] = (needs.target_python(step, steps, facts) if need.for_target else None) or survey[
                "python"
            ]
        found.append(SurveyedStep.of(step, steps, facts))
        found[-1].for_lock = ForLock(
            component=entry(step) if locking.is_lockable(step) else None,
            files=list(locking.files_of(step)),
            environment=None if locking.is_lockable(step) else step.args.get("python") or "",
            declaration=locking.mark_of(planner.declaration),
            needs=[asdict(need) for need, _unused in own],
            surveys=[survey for _unused, survey in own],
        )
    return found


def without_receipts(facts: Facts) -> Facts:
    empty = copy.deepcopy(facts)
    empty["stack"]["receipts"], empty["stack"]["staged"], empty["stack"]["draft"] = {}, {}, None
    return empty


def _python(step: Step, steps: Sequence[Step], facts: Facts) -> str | None:
    declared = step.args.get("python") or next(
        (each.args["interpreter"] for each in steps if each.component == "python"), None
    )
    python = facts["interpreters"].get(declared) if declared else facts["stack_python"]
    return python["executable"] if python else None
