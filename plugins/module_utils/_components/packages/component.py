"""Proves that the declared system packages are installed."""

from __future__ import annotations

from typing import Iterator

from ..._base.errors import StackError
from ..._facts import package_query
from ..._facts.package_query import Package
from ..._install.component import HostComponent
from ..._runtime.checks import Check, passed
from ..._runtime.declared import declared_packages
from ..._runtime.session import Session
from ..._state.receipts import Receipt


def _prove(session: Session, receipt: Receipt) -> Iterator[Check]:
    names = declared_packages(session, receipt)
    inventory = package_query.installed(names)
    lacking = package_query.missing((Package.parse(receipt.inputs[name]) for name in names), inventory)
    if lacking:
        raise StackError("package-missing", f"This host lacks {', '.join(map(str, lacking))}.", "Apply again.")
    yield passed("installed", ", ".join(f"{name} {inventory[name].version}" for name in names))


COMPONENT = HostComponent("system_packages", _prove)
