"""Installs a ROCm from packages, unless the host has it, and makes it a part of the stack."""

from __future__ import annotations

from typing import Any

from ..._base import options
from ..._base.errors import StackError
from ..._facts import package_query
from ..._facts.package_query import Package
from ..._facts.platforms import discovery
from ..._facts.platforms.description import Platform
from ..._install.ensure import ensure
from ..._install.transaction import Transaction
from ..._runtime import artifacts
from ..._runtime.session import Session
from ..._state import receipts
from ..._state.changes import Change
from ..._state.receipts import Receipt
from ..._tools.packages.host import package_manager
from ..._tools.packages.repository import Repository
from ..platform import adoption, proof
from . import groups

OPTIONS: options.Options = {
    **options.INSTALL,
    "version": options.VERSION,
    "method": {"type": "str", "choices": ["auto", "existing", "amd", "distribution"], "default": "auto"},
    "rocm_path": {"type": "str", "aliases": ["path"]},
    "packages": {"type": "list", "elements": "str"},
    "users": {"type": "list", "elements": "str", "default": []},
}


def run(session: Session) -> dict[str, Any]:
    joined = groups.join(session, session.params["users"]) if session.wanted.present else []
    result = ensure(session, _install, proof.PROOF, _uninstall)
    if joined and not result["changed"]:
        change = Change("rocm", "configure", result["version"], result["version"], ", ".join(joined))
        result.update(changed=True, changes=[change.to_dict()])
    return result


def _install(transaction: Transaction, receipt: Receipt) -> None:
    session = transaction.session
    earlier = receipts.read(receipts.path_of(session.prefix, receipt.id))
    # Another version goes beside this one, so what we installed before is still ours to remove.
    receipt.details = {name: earlier.details.get(name, []) if earlier else [] for name in ("packages", "repositories")}
    platform = Platform(**session.data["platform"])
    if "system_packages" in session.data:
        _install_packages(session, receipt)
        platform = _installed(session, platform)
    adoption.adopt(session, receipt, platform)


def _install_packages(session: Session, receipt: Receipt) -> None:
    manager, details = package_manager(session), receipt.details
    packages = [Package.parse(text) for text in session.data["system_packages"]]
    repository = Repository(**session.data["repository"]) if "repository" in session.data else None
    is_new = repository and repository.name not in details["repositories"]
    if repository:
        manager.add_repository(repository, artifacts.obtain(session, "key").path)
        details["repositories"] = sorted({*details["repositories"], repository.name})
    try:
        details["packages"] = sorted({*details["packages"], *manager.install(packages)})
    except StackError:
        if repository and is_new:  # A source that does not answer would break the host's own updates.
            manager.remove_repository(repository.name)
        raise
    receipt.watches.append(package_query.watch([package.name for package in packages]))


def _installed(session: Session, expected: Platform) -> Platform:
    path = discovery.real_path(expected.path)
    found = [each for each in discovery.find_all(session.env, [path], ()) if each.path == path]
    if not found:
        message = f"The packages are installed, and there is no hipcc in {expected.path}."
        raise StackError("incomplete-install", message, "Add HIP's development packages to packages.")
    return found[0]


def _uninstall(transaction: Transaction, receipt: Receipt) -> None:
    """What was adopted stays."""
    if receipt.details["packages"] or receipt.details["repositories"]:
        manager = package_manager(transaction.session)
        manager.remove(receipt.details["packages"])
        for name in receipt.details["repositories"]:
            manager.remove_repository(name)
