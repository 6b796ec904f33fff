"""The results of a proof."""

from __future__ import annotations

from typing import NamedTuple

from .._state.receipts import Receipt
from .session import Session


class Check(NamedTuple):
    name: str
    status: str
    """`passed`, `failed`, or `skipped` when it could not run here."""
    detail: str


def declared_packages(session: Session, receipt: Receipt) -> list[str]:
    """The packages to verify: those that the inventory still declares or, if it has none, all."""
    wanted = (each for each in session.call.get("declared", ()) if each["id"] == receipt.id)
    names = {name for each in wanted for name in each["inputs"]}
    return [name for name in receipt.inputs if name in names or not names]


def passed(name: str, detail: str) -> Check:
    return Check(name, "passed", detail)


def skipped(name: str, why: str) -> Check:
    return Check(name, "skipped", why)
