"""What a step is to bring about, and the change that this takes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Dict, TypedDict

Inputs = Dict[str, Any]
ChangeDict = TypedDict(
    "ChangeDict", {"component": str, "action": str, "from": "str | None", "to": "str | None", "reason": str}
)
INSTALLING = ("install", "reinstall", "repair")


@dataclass
class Wanted:
    id: str
    """The receipt's name: `<component>-<version>` for what goes into the store."""
    component: str
    version: str | None
    inputs: Inputs = field(default_factory=dict)
    """What makes two installations differ. None accepts whatever the receipt has."""
    variables: dict[str, str] | None = None
    """Variables for env.sh that can change without reinstalling. None leaves them to the installer."""
    in_store: bool = True
    present: bool = True
    activate: bool = True
    force: bool = False
    stageable: bool = False
    """Whether it can be made ready in place without changing what users see."""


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

    def to_dict(self) -> ChangeDict:
        return {
            "component": self.component,
            "action": self.action,
            "from": self.before,
            "to": self.after,
            "reason": self.reason,
        }
