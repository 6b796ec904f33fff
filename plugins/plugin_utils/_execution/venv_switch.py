"""The controller's half of the switch to the stack's next venv."""

from __future__ import annotations

from typing import cast

from ...module_utils._base.options import Args
from ...module_utils._operations import environment
from ...module_utils._operations.venv_switch import Payload
from ...module_utils._runtime.call import Call
from .._planning.planner import Plan
from .._planning.steps import Step
from .._transport.host import Host


def end_draft(host: Host, plan: Plan, last: Step) -> bool:
    """False if it stays staged."""
    assert last.draft
    coming = [step for step in plan.steps[plan.steps.index(last) + 1 :] if step.change and not step.is_drafted]
    own = [step for step in plan.steps if step.venv_receipts and step not in coming]
    # A step proves its own work, so the last one to change the draft need not be proved again.
    wanted = [
        step.wanted
        for step in own
        if step.wanted and not step.wanted.in_store and (step is not last or step.is_drafted)
    ]
    declared = [
        *map(vars, wanted),
        *(each for step in own for each in cast(list[Args], step.payload.get("bindings", []))),
    ]
    payload = Payload(
        activate=all(step.args["activate"] for step in own if step.change),
        options={name: last.args[name] for name in ("when_busy", "launcher")},
    )
    args = {name: last.args.get(name) for name in environment.OPTIONS}
    call: Call = {
        "title": "python",
        "wanted": None,
        "draft": last.draft,
        "phase": last.draft["token"],
        "declared": declared,
        "payload": payload,
    }
    return bool(host.work("stack_environment", args, call)["active"])
