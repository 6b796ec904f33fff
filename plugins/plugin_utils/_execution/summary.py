"""A plan and a host's facts, cut down to what people are shown."""

from __future__ import annotations

from typing import cast

from ...module_utils._operations.probe import Facts
from ...module_utils._runtime.call import Result
from ...module_utils._state.snapshot import ReceiptSummary
from .._planning.planner import Plan
from .._planning.steps import Step

_ORIGINS = ("sha256", "src", "source", "pin", "method", "key")

_SHOWN = ("component", "version", "path", "installed_at", "drift")


def changes(plan: Plan, facts: Facts) -> list[Result]:
    return [
        {
            **step.change.to_dict(),
            "role": step.role,
            "download_bytes": step.download_bytes if step.change.installs else 0,
            "compiles": step.compiles and step.change.installs,
            "python": _python(step, plan, facts),
            "staged": step.only_stages,
        }
        for step in plan.steps
        if step.change
    ]


def of_host(facts: Facts) -> Result:
    receipts = facts["stack"]["receipts"].values()
    return {
        "installed": [_installed(receipt) for receipt in receipts],
        "env_script": f"{facts['prefix']['path']}/gpufleet/env.sh" if receipts else None,
        "system": {
            "os": facts["os"]["name"],
            "os_id": facts["os"]["id"],
            "package_manager": facts["os"]["package_manager"],
            "arch": facts["arch"],
            "driver": facts["driver"] and facts["driver"]["version"],
            "gpus": [gpu.get("name") or gpu["vendor"] for gpu in facts["gpus"]],
        },
    }


def _installed(receipt: ReceiptSummary) -> Result:
    known = {**receipt["inputs"], **receipt["details"]}
    if pin := next(iter(known.get("pins", {}).values()), None):
        known["pin"] = pin
    only_built = receipt["details"].get("python", "") is None
    listed = receipt["details"].get("packages")
    packages = listed if isinstance(listed, dict) else {}
    brought = cast("dict[str, str]", receipt["details"].get("brought", {}))
    return {
        **{name: value for name, value in receipt.items() if name in _SHOWN},
        "active": receipt["active"] and not only_built,
        "origin": {name: known[name] for name in _ORIGINS if known.get(name) and isinstance(known[name], str)},
        "packages": {**brought, **{name: each["version"] for name, each in packages.items() if each["version"]}},
    }


def _python(step: Step, plan: Plan, facts: Facts) -> str | None:
    """The interpreter that a step installs into, if any."""
    if "python" not in step.args or step.args.get("install") is False:
        return None
    if step.args["python"]:
        return str(step.args["python"])
    own = next((each for each in plan.steps[: plan.steps.index(step)] if each.component == "python"), None)
    if not (own and own.wanted):
        return None
    receipt = facts["stack"]["receipts"].get("python")
    inputs = {
        **(receipt["inputs"] if receipt else {}),
        **({} if own.waits_beside(facts["stack"]) else own.wanted.inputs),
    }
    adopted = inputs.get("interpreter")
    return adopted or f"{facts['prefix']['path']}/gpufleet/venv/bin/python"
