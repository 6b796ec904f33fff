"""A plan with all that it rests on spelt out, so that an approved one can be told from any other."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import StackError
from ...module_utils._base.files import sha256_data
from ...module_utils._base.redact import redact
from ...module_utils._build.spec import Spec
from .._builds.exchange import Exchange
from .._planning.planner import Plan
from .._planning.steps import Step
from .._transport.host import Host

# They say when to switch, and not what to install.
_FREE_OPTIONS = ("when_busy",)


def resolve(plan: Plan, host: Host, facts: Mapping[str, Any]) -> dict[str, Any]:
    """Unlike planning, this reads files on the controller and may ask git servers and indexes."""
    steps: dict[str, Any] = {}
    for number, step in enumerate(plan.steps):
        steps[f"{step.component}#{number}" if step.component in steps else step.component] = _step(step, host)
    receipts = facts["stack"]["receipts"]
    resolved = {
        "host": {"prefix": facts["prefix"]["path"], "arch": facts["arch"], "root": facts["root"]},
        "steps": steps,
        "installed": {name: {key: each[key] for key in ("version", "active")} for name, each in receipts.items()},
    }
    return redact(json.loads(json.dumps(resolved)))


def require(approved: Mapping[str, str], name: str, resolved: Mapping[str, Any]) -> None:
    if name not in approved:
        message = "The saved plan has nothing for this host, which was blocked or unreachable when it was made."
        raise StackError("not-in-plan", message, "Make a new plan for it.")
    if approved[name] != sha256_data(resolved):
        raise StackError("plan-changed", "Something has changed since the plan was made.", "Make a new plan.")


def loose_ends(plan: Plan) -> Iterator[str]:
    """What a saved plan cannot hold still."""
    for step in (step for step in plan.steps if step.change and step.change.installs):
        for artifact in step.data.get("artifacts", {}).values():
            if artifact.place != "controller" and not artifact.sha256:
                yield f"{step.component}: {artifact.source} has no checksum, so the plan cannot fix its content."
        for source in Spec.read(step.data["build"]).sources() if "build" in step.data else ():
            if source.on_host and not source.pin:
                yield f"{step.component}: only the host has {source}, so the plan cannot fix its content."
        if step.component in ("pip", "packages") and step.wanted:
            loose = [text for text in step.wanted.inputs.values() if text and ("=" not in text or {*"<>~*"} & {*text})]
            if loose:
                yield f"{step.component}: the versions of {', '.join(loose)} are chosen when the plan is applied."


def _step(step: Step, host: Host) -> dict[str, Any]:
    described: dict[str, Any] = {"version": step.wanted and step.wanted.version}
    if step.change:
        options = {name: value for name, value in step.request.args.items() if value is not None}
        described.update(
            change=step.change.to_dict(),
            options={name: value for name, value in options.items() if name not in _FREE_OPTIONS},
            inputs=step.wanted and step.wanted.inputs,
        )
    if step.change and step.change.installs:
        described.update(sources=_sources(step, host), pins=Exchange(host, step).pins())
    return described


def _sources(step: Step, host: Host) -> dict[str, Any]:
    return {
        name: {
            "source": each.source,
            "sha256": host.store.hashed(Path(each.source)).sha256
            if each.place == "controller" and not each.sha256 and Path(each.source).is_file()
            else each.sha256,
        }
        for name, each in step.data.get("artifacts", {}).items()
    }
