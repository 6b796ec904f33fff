"""The module `system_packages`."""

from __future__ import annotations

from typing import Any, Iterator

from .._base import options
from .._base.errors import StackError
from .._facts import package_query
from .._facts.package_query import Package
from .._install import package_lists
from .._runtime.checks import Check, Proof, passed
from .._runtime.session import Session
from .._state.receipts import Receipt
from .._tools.packages.host import package_manager
from .._tools.packages.manager import LOCK_TIMEOUT

OPTIONS: options.Options = {
    **options.INSTALL,
    "packages": {"type": "list", "elements": "raw", "required": True, "aliases": ["name"]},
    "lock_timeout": {"type": "int", "default": LOCK_TIMEOUT},
}


def run(session: Session) -> dict[str, Any]:
    work = _install if session.params["state"] == "present" else _remove
    return package_lists.update(session, "packages", PROOF, lambda receipt: work(session, receipt))


def _install(session: Session, receipt: Receipt) -> None:
    packages = [Package.parse(text) for text in session.data["declared_packages"]]
    names = [package.name for package in packages]
    with package_lists.changing(session, receipt, names, lambda: package_query.installed(names, partly=True)):
        package_manager(session).install(packages, lift_holds=session.params["force"])
    inventory = package_query.installed(names)
    for package in packages:
        receipt.details["packages"][package.name]["version"] = inventory[package.name].version
        receipt.inputs[package.name] = str(package)


def _remove(session: Session, receipt: Receipt) -> None:
    package_manager(session).remove(session.data["packages"])
    for name in session.data["packages"]:
        receipt.inputs.pop(name, None)
        receipt.details["packages"].pop(name, None)


def _prove(session: Session, receipt: Receipt) -> Iterator[Check]:
    names = package_lists.declared(session, receipt)
    inventory = package_query.installed(names)
    lacking = package_query.missing((Package.parse(receipt.inputs[name]) for name in names), inventory)
    if lacking:
        raise StackError("package-missing", f"This host lacks {', '.join(map(str, lacking))}.", "Apply again.")
    yield passed("installed", ", ".join(f"{name} {inventory[name].version}" for name in names))


PROOF = Proof("system_packages", _prove)
