"""Which of the files that activate a stack are not as its receipts ask."""

from __future__ import annotations

from typing import Collection

from .._base.prefix import Prefix
from . import generated
from . import login as _login
from .receipts import Receipt
from .wanted import Change


def outdated_files(prefix: Prefix, receipts: Collection[Receipt], system_wide: bool, login: bool | None) -> list[str]:
    in_use = bool(receipts) or prefix.ledger.exists()
    outdated = [*generated.outdated(prefix, receipts, system_wide)] if in_use else []
    if login is not None:
        outdated += _login.outdated(prefix, login)
    return [str(path) for path in outdated]


def decide_environment(unfinished: bool, outdated: list[str]) -> Change | None:
    if unfinished:
        return Change("environment", "configure", None, None, "an earlier run did not finish")
    return Change("environment", "configure", None, None, "outdated: " + ", ".join(outdated)) if outdated else None
