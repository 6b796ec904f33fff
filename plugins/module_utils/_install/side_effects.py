"""Takes back what a vendor's installer does outside its target folder, even after a kill."""

from __future__ import annotations

import glob
import os
from pathlib import Path
from typing import Iterable

from .._base.files import read_link, read_text, remove, write_link, write_text
from .._state.ledger import SideEffects


def snapshot(patterns: Iterable[str], folder: Path) -> SideEffects:
    """Notes the links and small files that match `patterns`, before an installer fills `folder`."""
    patterns = list(patterns)
    return {"patterns": patterns, "folder": str(folder), "before": _look(patterns)}


def undo(note: SideEffects) -> None:
    """Only what names the installer's folder, or is gone, is touched: the rest may be someone's later work."""
    now = _look(note["patterns"])
    for name in {*now, *note["before"]}:
        before, current = note["before"].get(name), now.get(name)
        if current == before or (current and note["folder"] not in current[1]):
            continue
        if before is None:
            remove(Path(name))
        elif before[0] == "link":
            write_link(Path(name), before[1])
        else:
            write_text(Path(name), before[1])


def _look(patterns: list[str]) -> dict[str, list[str]]:
    found = {}
    for name in (name for pattern in patterns for name in glob.glob(pattern)):
        if os.path.islink(name):
            found[name] = ["link", read_link(name) or ""]
        elif os.path.isfile(name):
            found[name] = ["file", read_text(name) or ""]
    return found
