"""Reads a prefix into plain data: what is installed, what is active, and what has drifted."""

from __future__ import annotations

import os
from typing import Any, Dict

from .._base.prefix import SYSTEM_PREFIX, Prefix
from . import generated, manifest, watches
from . import login as _login
from .ledger import Ledger
from .receipts import Receipt, is_active, public_path, read_all

State = Dict[str, Any]
_DRIFT_SHOWN = 10


def effective_system_wide(prefix: Prefix, ledger: Ledger, asked: bool | None) -> bool:
    if asked is not None:
        return asked
    if ledger.system_wide is not None:
        return ledger.system_wide
    return str(prefix.path) == SYSTEM_PREFIX and os.geteuid() == 0


def read(prefix: Prefix, system_wide: bool | None = None, login: bool | None = None, deep: bool = False) -> State:
    receipts = read_all(prefix)
    ledger = Ledger.read(prefix)
    system_wide = effective_system_wide(prefix, ledger, system_wide)
    in_use = bool(receipts) or prefix.ledger.exists()
    outdated = [*generated.outdated(prefix, receipts.values(), system_wide)] if in_use else []
    if login is not None:
        outdated += _login.outdated(prefix, login)
    return {
        "receipts": {receipt.id: _summary(prefix, receipt, deep) for receipt in receipts.values()},
        "foreign": _foreign_entries(prefix),
        "unfinished": ledger.unfinished,
        "system_wide": system_wide,
        "outdated": [str(path) for path in outdated],
        "history": ledger.history[-20:],
    }


def _summary(prefix: Prefix, receipt: Receipt, deep: bool) -> dict[str, Any]:
    drift = manifest.drift(receipt.path, receipt.files, deep)
    return {
        "component": receipt.component,
        "version": receipt.version,
        "path": str(public_path(prefix, receipt)),
        "inputs": receipt.inputs,
        "variables": receipt.variables,
        "details": receipt.details,
        "installed_at": receipt.installed_at,
        "active": is_active(prefix, receipt),
        "linked": not receipt.in_store or prefix.linked_folder(receipt.id) == os.path.basename(receipt.path),
        "drift": drift[:_DRIFT_SHOWN],
        "drift_count": len(drift),
        "stale": watches.changed(receipt.watches),
    }


def _foreign_entries(prefix: Prefix) -> dict[str, str]:
    """What else stands in the prefix, by name: `link` or `files`."""
    try:
        entries = list(os.scandir(prefix.path))
    except OSError:
        return {}
    return {
        entry.name: "link" if entry.is_symlink() else "files"
        for entry in entries
        if not (prefix.linked_folder(entry.name) or prefix.active_version(entry.name))
    }
