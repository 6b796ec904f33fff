"""Picks this host's package manager."""

from __future__ import annotations

from ..._base.errors import StackError
from ..._facts.package_query import Package, manager_name
from ..._runtime.session import Session
from .apt import Apt
from .dnf import Dnf
from .manager import Manager

UNSUPPORTED = StackError(
    "no-package-manager", "This host has neither apt nor dnf.", "Install its system packages by other means."
)


def package_manager(session: Session) -> Manager:
    name = manager_name()
    if name is None:
        raise UNSUPPORTED
    return Apt(session) if name == "apt" else Dnf(session)


def install_needed(session: Session) -> None:
    """Installs the packages that the step's resolver found missing, with `system_packages.bring`."""
    if session.call.get("system_packages"):
        package_manager(session).install(map(Package.parse, session.call["system_packages"]))
