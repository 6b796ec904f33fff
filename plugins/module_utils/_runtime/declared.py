"""Which packages of a list are verified."""

from __future__ import annotations

from .._state.receipts import Receipt
from .session import Session


def declared_packages(session: Session, receipt: Receipt) -> list[str]:
    """The packages to verify: those that the inventory still declares or, if it has none, all."""
    wanted = (each for each in session.call.get("declared", ()) if each["id"] == receipt.id)
    names = {name for each in wanted for name in each["inputs"]}
    return [name for name in receipt.inputs if name in names or not names]
