"""What a prefix remembers besides its receipts."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from .._base.files import read_document, write_text
from .._base.prefix import Prefix

FORMAT = 1
_HISTORY_LENGTH = 200


@dataclass
class Ledger:
    unfinished: bool = False
    """Set while the prefix is being changed. Found set with the lock free, it means that a run was killed."""
    system_wide: bool | None = None
    foreign_links: dict[str, str] = field(default_factory=dict)
    """Where each link that we repointed led before, by component."""
    undo: list[dict[str, Any]] = field(default_factory=list)
    """Side effects of a vendor's installer that are still to be taken back."""
    history: list[dict[str, Any]] = field(default_factory=list)
    """Each switch, oldest first: run, time, receipt id, component, from and to."""

    @classmethod
    def read(cls, prefix: Prefix) -> Ledger:
        document = read_document(prefix.ledger, FORMAT) or {}
        kinds = {name: type(blank) for name, blank in vars(cls(system_wide=False)).items()}
        return cls(**{name: document[name] for name, kind in kinds.items() if isinstance(document.get(name), kind)})

    def write(self, prefix: Prefix) -> None:
        del self.history[:-_HISTORY_LENGTH]
        write_text(prefix.ledger, json.dumps({"format": FORMAT, **vars(self)}, indent=1) + "\n")

    def earlier_versions(self, component: str) -> list[str]:
        """The versions that were active before the present one, latest first."""
        return [entry["from"] for entry in reversed(self.history) if entry["component"] == component and entry["from"]]
