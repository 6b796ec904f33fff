"""Switches a component's links, and gives back the link that someone else had there."""

from __future__ import annotations

import os
import shutil

from .._base.files import read_link, remove, write_link
from .._facts import gpu_use
from .._runtime.session import Session
from .._state import receipts
from .._state.receipts import Receipt
from .._state.wanted import Wanted
from .transaction import Transaction


def link_version(transaction: Transaction, receipt: Receipt) -> None:
    prefix = transaction.prefix
    if not prefix.linked_folder(receipt.id):
        move_aside(transaction, receipt.id)
    write_link(prefix.version_link(receipt.component, receipt.version), prefix.link_target(receipt.path))


def is_held_back(session: Session, what: str) -> bool:
    """Whether a switch has to wait for a busy GPU."""
    holders = gpu_use.holders(session.env) if session.params.get("when_busy") != "switch" else []
    if holders:
        session.warn(
            f"{what} is staged and not active, since a GPU is in use by "
            f"{', '.join(holders)}. Run again when it is idle, or set when_busy: switch."
        )
    return bool(holders)


def activate(transaction: Transaction, wanted: Wanted) -> bool:
    """Makes a version in the store the active one. False if it stays staged."""
    link = transaction.prefix.active_link(wanted.component)
    before = transaction.prefix.active_version(wanted.component)
    if before == wanted.version:
        return True
    if link.exists() and is_held_back(transaction.session, f"{wanted.component} {wanted.version}"):
        return False
    if before is None and link.is_symlink():
        transaction.ledger.foreign_links[wanted.component] = read_link(link) or ""
    elif before is None:
        move_aside(transaction, wanted.component)
    transaction.record_switch(wanted, before, wanted.version)
    write_link(link, wanted.id)
    return True


def deactivate(transaction: Transaction, wanted: Wanted) -> None:
    """Hands the active link to the version that had it before, else back to its first owner."""
    prefix, ledger = transaction.prefix, transaction.ledger
    if prefix.active_version(wanted.component) != wanted.version:
        return
    installed = {
        receipt.version for receipt in receipts.read_all(prefix).values() if receipt.component == wanted.component
    }
    earlier = (version for version in ledger.earlier_versions(wanted.component) if version != wanted.version)
    successor = next((version for version in earlier if version in installed), None)
    transaction.record_switch(wanted, wanted.version, successor)
    link = prefix.active_link(wanted.component)
    if successor:
        write_link(link, prefix.version_link(wanted.component, successor).name)
    elif wanted.component in ledger.foreign_links:
        write_link(link, ledger.foreign_links.pop(wanted.component))
    else:
        remove(link)


def move_aside(transaction: Transaction, name: str) -> None:
    path = transaction.prefix.path / name
    if os.path.lexists(path):
        destination = transaction.keep_aside(name)
        shutil.move(str(path), str(destination))
        transaction.session.warn(f"{path} was not installed by gpufleet. It is now {destination}.")
