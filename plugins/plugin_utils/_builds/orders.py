"""Has a host of `gpufleet_builders` compile for another. Both run the step's own module, as far as its build."""

from __future__ import annotations

import copy
import os
from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._base import options
from ...module_utils._base.files import locked, read_text, write_text
from ...module_utils._build.failures import is_hosts_own
from ...module_utils._build.produce import BUILDING, ORDERING
from ...module_utils._build.spec import Spec
from .._planning.steps import Step
from .._transport.host import Host
from .._transport.store import Store
from .exchange import Exchange, PhaseOver

# Where and how a host works is the builder's own affair. All else is as the ordering host declares it.
_BUILDERS_OWN = (*options.HOST, *options.NETWORK, "launcher")


def can_be_ordered(step: Step, earlier: Sequence[Step]) -> bool:
    """Not if it needs a folder that only its own host has, or compiles against a wheel that is still to come."""
    if not (step.change and step.change.installs and "build" in step.data):
        return False
    spec, args = Spec.read(step.data["build"]), step.request.args
    coming = {each.component for each in earlier if each.change}
    waits = any(f"wheel:{name}" in coming for name in ("torch", *spec.against))
    return spec.is_portable and not (waits or args.get("editable") or args.get("prepare_only"))


def place(host: Host, step: Step, builders: Sequence[str]) -> list[dict[str, Any]]:
    """One order for each builder, in the order in which to ask them. None if the build is to be had already.

    A host that cannot work out its key gives none either: it reports why when it comes to install.
    """
    found = _run(host, step, ORDERING)
    if "build" not in found or found["held"] or Exchange(host, step).stored(found["build"]):
        return []
    first = host.store.once_a_run(["builder", found["build"]], lambda: _next_turn(host.store)) % len(builders)
    order = {name: found[name] for name in ("build", "facts", "pins", "python")}
    turns = [*builders[first:], *builders[:first]]
    return [{**order, "component": step.component, "builder": name, "last": name == turns[-1]} for name in turns]


def fill(
    builder: Host, step: Step, order: Mapping[str, Any], settings: Mapping[str, Any], gpus: Sequence[Any]
) -> dict[str, Any]:
    """A module's result with `error`, or `built`, or `declined` with the reason. A builder tries a key once."""
    step = _for_builder(step, order, settings, gpus)

    def attempt() -> dict[str, Any]:
        if Exchange(builder, step).stored(order["build"]):
            return {"built": False}
        found = _run(builder, step, ORDERING)
        if "error" in found:
            return {"declined": found["error"]["message"]}
        differing = sorted(name for name, value in order["facts"].items() if found["facts"].get(name) != value)
        if differing:
            return {"declined": f"It differs in {', '.join(differing)}."}
        result = _run(builder, step, BUILDING)
        if is_hosts_own(result):
            return {"declined": result["error"]["message"]}
        return dict(result) if "error" in result else {"built": True, "by": os.getpid(), "notices": result["notices"]}

    outcome: dict[str, Any] = builder.store.once_a_run(["order", order["build"], builder.name], attempt)
    return {"built": False} if outcome.get("by", os.getpid()) != os.getpid() else outcome


def _run(host: Host, step: Step, phase: str) -> Mapping[str, Any]:
    """What the module reported at the end of the phase, or its result if it failed before that."""
    with Exchange(host, step).attending() as exchange:
        try:
            result: Mapping[str, Any] = host.run(step, phase=phase)
        except PhaseOver as over:
            result = over.request
        exchange.settle(result)
    return result


def _for_builder(step: Step, order: Mapping[str, Any], settings: Mapping[str, Any], gpus: Sequence[Any]) -> Step:
    step = copy.copy(step)
    step.request = copy.copy(step.request)
    own = {name: settings.get(name) for name in _BUILDERS_OWN if name in step.request.args}
    kept = {name: step.request.args[name] for name in ("environment_modules", "platform") if not own.get(name)}
    places: dict[str, Any] = {name: None for name in ("wheelhouse", "publish") if name in step.request.args}
    step.request.args = {**step.request.args, **own, **kept, **places}
    step.data = {**step.data, "order": {"python": order["python"], "pins": order["pins"]}, "gpus": list(gpus)}
    return step


def _next_turn(store: Store) -> int:
    counter = store.folder / "notes" / "builder-turn"
    with locked(counter.with_suffix(".lock")):
        text = read_text(counter) or ""
        turn = int(text) if text.isdecimal() else 0
        write_text(counter, str(turn + 1), durable=False)
    return turn
