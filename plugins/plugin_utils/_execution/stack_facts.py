"""The fact `gpu_stack`, which tells later tasks where each active component is."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypedDict

from ...module_utils._operations.probe import Facts
from .._planning.steps import Step
from .action import Applied

NAME = "gpu_stack"


class Place(TypedDict):
    version: object
    path: object


class StackFacts(TypedDict):
    env_script: str
    python: object
    components: dict[str, Place]


def of_host(facts: Facts) -> StackFacts:
    active = {each["component"]: each for each in facts["stack"]["receipts"].values() if each["active"]}
    return {
        "env_script": f"{facts['prefix']['path']}/gpufleet/env.sh",
        "python": active["python"]["details"]["python"] if "python" in active else None,
        "components": {name: {"version": each["version"], "path": each["path"]} for name, each in active.items()},
    }


def after(before: StackFacts, steps: Iterable[Step], applied: Applied) -> StackFacts:
    """The host is not asked again: the modules have said what they made."""
    known: StackFacts = {**before, "components": dict(before["components"])}
    for step in (each for each in steps if each.wanted and each.component in applied.steps):
        reply, place = applied.steps[step.component], known["components"].get(step.component)
        removed = step.change and step.change.action == "remove" and place and place["version"] == step.change.before
        if reply.get("active") and reply["path"]:
            known["components"][step.component] = {"version": reply["version"], "path": reply["path"]}
        elif removed:
            del known["components"][step.component]
        if step.component == "python" and (removed or reply.get("active")):
            known["python"] = reply.get("python")
    return known
