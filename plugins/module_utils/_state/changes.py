"""The one comparison of what is wanted with what is there. Plans, check mode and real runs all use it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .._base.errors import StackError
from .snapshot import State

INSTALLING = ("install", "reinstall", "repair")


@dataclass
class Wanted:
    id: str
    """The receipt's name: `<component>-<version>` for what goes into the store."""
    component: str
    version: str | None
    inputs: dict[str, Any] = field(default_factory=dict)
    """What makes two installations differ. None accepts whatever the receipt has."""
    variables: dict[str, str] | None = None
    """Variables for env.sh that can change without reinstalling. None leaves them to the installer."""
    in_store: bool = True
    present: bool = True
    activate: bool = True
    force: bool = False


@dataclass
class Change:
    component: str
    action: str
    before: str | None
    after: str | None
    reason: str = ""

    @property
    def installs(self) -> bool:
        return self.action in INSTALLING

    def to_dict(self) -> dict[str, Any]:
        names = {"before": "from", "after": "to"}
        return {names.get(name, name): value for name, value in vars(self).items()}


def active_receipt(state: State, component: str) -> dict[str, Any] | None:
    receipts = state["receipts"].values()
    return next((receipt for receipt in receipts if receipt["component"] == component and receipt["active"]), None)


def decide(wanted: Wanted, state: State) -> Change | None:
    receipt = state["receipts"].get(wanted.id)
    if not wanted.present:
        if receipt or (wanted.in_store and wanted.force and wanted.id in state["foreign"]):
            return Change(wanted.component, "remove", receipt["version"] if receipt else wanted.version, None)
        return None
    before = (active_receipt(state, wanted.component) if wanted.in_store else receipt) or {}
    action, reason = _action(wanted, receipt) if receipt else ("install", "")
    return Change(wanted.component, action, before.get("version"), wanted.version, reason) if action else None


def _action(wanted: Wanted, receipt: dict[str, Any]) -> tuple[str | None, str]:
    differing = [name for name, value in wanted.inputs.items() if value not in (None, receipt["inputs"].get(name))]
    if differing or receipt["stale"]:
        return "reinstall", "changed: " + ", ".join(differing + receipt["stale"])
    if receipt["drift"]:
        more = receipt["drift_count"] - 1
        return "repair", receipt["drift"][0] + (f", and {more} more" if more else "")
    if wanted.activate and not receipt["active"]:
        return "activate", ""
    if not receipt["linked"]:
        return "configure", "its link is missing or leads elsewhere"
    if wanted.variables not in (None, receipt["variables"]):
        return "configure", "its variables changed"
    return None, ""


def decide_environment(state: State) -> Change | None:
    if state["unfinished"]:
        return Change("environment", "configure", None, None, "an earlier run did not finish")
    if state["outdated"]:
        return Change("environment", "configure", None, None, "outdated: " + ", ".join(state["outdated"]))
    return None


def obstacles(wanted: Wanted, state: State, prefix: str) -> list[StackError]:
    """What someone else put where our links must go. Their active link is no obstacle: it is restored later."""
    if not (wanted.in_store and wanted.present) or wanted.force:
        return []
    names = [wanted.id] if wanted.id in state["foreign"] else []
    if wanted.activate and state["foreign"].get(wanted.component) == "files":
        names.append(wanted.component)
    return [
        StackError(
            "not-ours",
            f"{prefix}/{name} exists, and gpufleet did not install it.",
            f"Move it away, choose another prefix, or set force: true to have it moved to {prefix}/gpufleet/kept.",
        )
        for name in names
    ]
