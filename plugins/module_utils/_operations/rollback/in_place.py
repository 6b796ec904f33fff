"""How each component that is installed in place is put back. One that is not listed here is left alone."""

from __future__ import annotations

import os
from typing import Callable, NamedTuple, Sequence

from ..._components import python_env
from ..._components.nvidia import bindings
from ..._components.wheel import installing
from ..._install.ensure import Installer
from ..._install.transaction import Transaction
from ..._runtime.session import Session
from ..._state.receipts import Receipt
from ..._tools import pip
from .history import Reversal


class WayBack(NamedTuple):
    faults: Callable[[Session, Receipt], Sequence[str]]
    """Why an earlier receipt could not be restored."""
    restore: Callable[[Session, Receipt], None]
    """Also brings the receipt's `files` up to date."""
    uninstall: Installer | None
    """None if it stays when its first installation is taken back."""


def _python_faults(session: Session, receipt: Receipt) -> list[str]:
    python = python_env.interpreter_of(receipt)
    return [] if os.path.exists(python) else [f"{python} is gone"]


def _wheel_faults(session: Session, receipt: Receipt) -> list[str]:
    return [] if os.path.isfile(receipt.details["wheel"]) else [f"{receipt.details['wheel']} is gone"]


def _restore_wheel(session: Session, receipt: Receipt) -> None:
    """Without its dependencies, which pip might download. Those that no longer fit get a warning."""
    details = receipt.details
    receipt.details = {**details, "dependencies": False}
    installing.restore(session, receipt)
    receipt.details = details
    if details["python"] and details["dependencies"]:
        checked = pip.run(session, details["python"], ["check"], "Checking its dependencies", check=False)
        for line in checked.output.splitlines():
            if line.lower().replace("_", "-").startswith(f"{details['name']} "):
                session.warn(line)


def _uninstall_wheel(transaction: Transaction, receipt: Receipt) -> None:
    installing.uninstall(transaction.session, receipt)


_WAYS: dict[str, WayBack] = {
    "wheel": WayBack(_wheel_faults, _restore_wheel, _uninstall_wheel),
    "python": WayBack(_python_faults, python_env.restore, None),
    bindings.COMPONENT: WayBack(bindings.faults, bindings.restore, bindings.uninstall),
}


def way_back(reversal: Reversal) -> WayBack | None:
    way = _WAYS.get(reversal.component.partition(":")[0])
    return way if way and (reversal.earlier or way.uninstall) else None
