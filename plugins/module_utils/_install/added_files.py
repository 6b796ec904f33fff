"""Files that users have put into a store folder. No replacement or removal loses them."""

from __future__ import annotations

import os
from pathlib import Path

from .._base.files import link_or_copy
from .._state import manifest
from .._state.receipts import Receipt
from .transaction import Transaction


def copy_added_files(receipt: Receipt, destination: Path) -> None:
    for name in _added_files(receipt):
        if not os.path.lexists(destination / name):
            link_or_copy(os.path.join(receipt.path, name), destination / name)


def keep_added_files(current: Transaction, receipt: Receipt) -> None:
    if _added_files(receipt):
        kept = current.keep_aside(receipt.id)
        copy_added_files(receipt, kept)
        current.session.warn(f"Files that were added to {receipt.id} after its installation are now in {kept}.")


def _added_files(receipt: Receipt) -> list[str]:
    listed = {entry[0] for entry in receipt.files}
    return [name for name in manifest.walk(receipt.path) if name not in listed] if os.path.isdir(receipt.path) else []
