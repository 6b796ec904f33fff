"""The module `system_packages`."""

from __future__ import annotations

from typing import TypedDict

from ..._base import options
from ..._facts import package_query
from ..._facts.package_query import Package
from ..._install import package_lists
from ..._install.package_lists import ListDetails
from ..._runtime.call import Result
from ..._runtime.session import Session
from ..._state.receipts import Receipt
from ..._tools.packages.host import package_manager
from ..._tools.packages.manager import LOCK_TIMEOUT
from .component import COMPONENT

OPTIONS: options.Options = {
    **options.INSTALL,
    "packages": {"type": "list", "elements": "raw", "required": True, "aliases": ["name"]},
    "lock_timeout": {"type": "int", "default": LOCK_TIMEOUT},
}


class Payload(TypedDict):
    packages: list[str]


def run(session: Session) -> Result:
    work = _install if session.params["state"] == "present" else _remove
    return package_lists.update(session, "packages", COMPONENT, lambda receipt: work(session, receipt))


def _install(session: Session, receipt: Receipt) -> None:
    packages = [Package.parse(text) for text in session.payload(Payload)["packages"]]
    names = [package.name for package in packages]
    with package_lists.changing(session, receipt, names, lambda: package_query.installed(names, partly=True)):
        package_manager(session).install(packages, lift_holds=session.params["force"])
    inventory = package_query.installed(names)
    for package in packages:
        receipt.details_as(ListDetails)["packages"][package.name]["version"] = inventory[package.name].version
        receipt.inputs[package.name] = str(package)


def _remove(session: Session, receipt: Receipt) -> None:
    package_manager(session).remove(session.payload(Payload)["packages"])
    for name in session.payload(Payload)["packages"]:
        receipt.inputs.pop(name, None)
        receipt.details_as(ListDetails)["packages"].pop(name, None)
