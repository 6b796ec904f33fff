"""A plan and a host's facts, cut down to what people are shown."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._planning.planner import Plan
from .._planning.steps import Step

_ORIGINS = ("sha256", "src", "source", "pin", "method", "key")


def changes(plan: Plan, facts: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [
        {
            **step.change.to_dict(),
            "role": step.request.role,
            "download_bytes": step.download_bytes if step.change.installs else 0,
            "compiles": step.compiles and step.change.installs,
            "python": _python(step, plan, facts),
        }
        for step in plan.steps
        if step.change
    ]


def of_host(facts: Mapping[str, Any]) -> dict[str, Any]:
    receipts = facts["stack"]["receipts"].values()
    return {
        "installed": [_installed(receipt) for receipt in receipts],
        "env_script": f"{facts['prefix']['path']}/gpufleet/env.sh" if receipts else None,
        "system": {
            "os": facts["os"]["name"],
            "os_id": facts["os"]["id"],
            "package_manager": facts["os"]["package_manager"],
            "arch": facts["arch"],
            "driver": (facts["driver"] or {}).get("version"),
            "gpus": [gpu.get("name") or gpu["vendor"] for gpu in facts["gpus"]],
        },
    }


def _installed(receipt: Mapping[str, Any]) -> dict[str, Any]:
    known = {**receipt["inputs"], **receipt["details"]}
    if pin := next(iter(known.get("pins", {}).values()), None):
        known["pin"] = pin
    only_built = receipt["component"].startswith("wheel:") and not known.get("python")
    packages = receipt["details"].get("packages", {}) if receipt["component"] in ("pip", "packages") else {}
    return {
        **{name: receipt[name] for name in ("component", "version", "path", "installed_at", "drift")},
        "active": receipt["active"] and not only_built,
        "origin": {name: known[name] for name in _ORIGINS if known.get(name) and isinstance(known[name], str)},
        "packages": {name: each["version"] for name, each in packages.items() if each["version"]},
    }


def _python(step: Step, plan: Plan, facts: Mapping[str, Any]) -> str | None:
    """The interpreter that a step installs into, if any."""
    if "python" not in step.request.args or step.request.args.get("install") is False:
        return None
    if step.request.args["python"]:
        return str(step.request.args["python"])
    own = next((each for each in plan.steps[: plan.steps.index(step)] if each.component == "python"), None)
    if not (own and own.wanted):
        return None
    receipt = facts["stack"]["receipts"].get("python", {"inputs": {}})
    adopted = own.wanted.inputs.get("interpreter", receipt["inputs"].get("interpreter"))
    return adopted or f"{facts['prefix']['path']}/gpufleet/venv/bin/python"
