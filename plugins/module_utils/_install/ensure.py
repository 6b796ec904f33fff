"""The one install mechanism: fill a new store folder, prove it, write its receipt, then switch the links."""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path
from typing import Any, Callable

from .._base.files import link_or_copy, remove, sha256_data
from .._base.redact import redact
from .._runtime.checks import Proof
from .._runtime.session import Session
from .._state import manifest, receipts
from .._state.changes import Change, Wanted, decide, obstacles
from .._state.receipts import Receipt
from . import links
from .transaction import Transaction, first_free, now, transaction

Installer = Callable[[Transaction, Receipt], None]
"""Puts the files at `receipt.path`, and fills in what the receipt exports and whatever else it should remember.

One that installs in place also sets `path`, `files`, and `version` if that was not known before.
"""


def ensure(session: Session, install: Installer, proof: Proof, uninstall: Installer | None = None) -> dict[str, Any]:
    """Brings `session.wanted` about. `uninstall` takes away what was installed in place."""
    wanted = session.wanted
    with transaction(session) as current:
        state = current.state()
        change = decide(wanted, state)
        if change:
            for obstacle in obstacles(wanted, state, str(session.prefix.path)):
                raise obstacle
            if change.action == "remove":
                _remove(current, wanted, uninstall)
            else:
                change = _apply(current, wanted, change, install, proof)
    receipt = receipts.read(receipts.path_of(session.prefix, wanted.id))
    result = {"changed": bool(change), "changes": [change.to_dict()] if change else [], "path": None, "version": None}
    if receipt:
        path = receipts.public_path(session.prefix, receipt)
        active = receipts.is_active(session.prefix, receipt)
        result.update(receipt.details, path=str(path), version=receipt.version, active=active)
    return result


def _apply(current: Transaction, wanted: Wanted, change: Change, install: Installer, proof: Proof) -> Change | None:
    receipt_path = receipts.path_of(current.prefix, wanted.id)
    earlier = receipts.read(receipt_path)
    receipt = _install(current, wanted, install, proof) if change.installs or not earlier else earlier
    if wanted.variables is not None:
        receipt.variables = wanted.variables
    if earlier and receipt is not earlier:
        _succeed(current, wanted, earlier, receipt)
    elif not earlier and wanted.in_store:
        _keep_unlisted_files(current, receipt)
    receipts.write(receipt_path, receipt)
    change.after = receipt.version
    if not wanted.in_store:
        if change.action in ("install", "reinstall"):
            current.record_switch(wanted, change.before, receipt.version)
        return change
    links.link_version(current, receipt)
    if wanted.activate and not links.activate(current, wanted):
        return Change(wanted.component, "stage", change.before, change.after) if change.installs else None
    return change


def _install(current: Transaction, wanted: Wanted, install: Installer, proof: Proof) -> Receipt:
    receipt = Receipt(wanted.id, wanted.component, wanted.version or "", "", wanted.in_store, proof.name)
    receipt.inputs, receipt.variables = dict(wanted.inputs), dict(wanted.variables or {})
    if wanted.in_store:
        folder = first_free(current.prefix.store / f"{wanted.id}-{sha256_data(wanted.inputs)[:8]}")
        folder.mkdir(parents=True)
        receipt.path = str(folder)
    install(current, receipt)
    current.session.progress("proving that it works")
    for check in proof.run(current.session, receipt):
        current.session.log.note(f"{check.name}: {check.status}: {check.detail}")
    if wanted.in_store:
        current.session.progress("recording its files")
        receipt.files = manifest.record(receipt.path, manifest.walk(receipt.path))
    receipt.details = redact(receipt.details, current.session.secrets)
    receipt.installed_at = now()
    return receipt


def _succeed(current: Transaction, wanted: Wanted, earlier: Receipt, receipt: Receipt) -> None:
    """Saves what replacing `earlier` would lose: files that users added to it, or the way back to it."""
    if wanted.in_store:
        _copy_added_files(earlier, Path(receipt.path))
    elif (earlier.inputs, earlier.details) != (receipt.inputs, receipt.details):
        receipts.write(current.prefix.receipts / "previous" / f"{earlier.id}.json", earlier)


def _keep_unlisted_files(current: Transaction, receipt: Receipt) -> None:
    """If the last receipt was lost, what only the old folder has may be a user's."""
    linked = current.prefix.linked_folder(receipt.id)
    if linked:
        _keep_added_files(current, dataclasses.replace(receipt, path=str(current.prefix.store / linked)))


def _keep_added_files(current: Transaction, receipt: Receipt) -> None:
    if _added_files(receipt):
        kept = current.keep_aside(receipt.id)
        _copy_added_files(receipt, kept)
        current.session.warn(f"Files that were added to {receipt.id} after its installation are now in {kept}.")


def _remove(current: Transaction, wanted: Wanted, uninstall: Installer | None) -> None:
    receipt_path = receipts.path_of(current.prefix, wanted.id)
    receipt = receipts.read(receipt_path)
    if receipt is None:
        links.move_aside(current, wanted.id)
        return
    if wanted.in_store:
        _keep_added_files(current, receipt)
        links.deactivate(current, wanted)
        if current.prefix.linked_folder(wanted.id):
            remove(current.prefix.path / wanted.id)
    else:
        if uninstall:
            uninstall(current, receipt)
        receipts.write(current.prefix.receipts / "previous" / f"{receipt.id}.json", receipt)
        current.record_switch(wanted, receipt.version, None)
    remove(receipt_path)


def _added_files(receipt: Receipt) -> list[str]:
    listed = {entry[0] for entry in receipt.files}
    return [name for name in manifest.walk(receipt.path) if name not in listed] if os.path.isdir(receipt.path) else []


def _copy_added_files(receipt: Receipt, destination: Path) -> None:
    for name in _added_files(receipt):
        if not os.path.lexists(destination / name):
            link_or_copy(os.path.join(receipt.path, name), destination / name)
