"""Finds all that is to go, refuses before any change if something must stay, and then deletes it."""

from __future__ import annotations

import os
from pathlib import Path

from ..._base import options
from ..._base.files import human_size, remove
from ..._runtime.call import Result
from ..._runtime.session import Session
from ..._state.wanted import Change
from . import caches as _caches
from . import toolkits as _toolkits

OPTIONS: options.Options = {**options.HOST, "toolkits": {"type": "list", "elements": "str", "default": []}}


def run(session: Session) -> Result:
    if not session.check_mode:
        _caches.require_idle(session)
    named = (_toolkits.find(session, name) for name in session.params["toolkits"])
    toolkits = {toolkit.folder: toolkit for toolkit in named if toolkit}
    caches = _caches.find(session)
    going: dict[str, list[Path]] = {f"{name} cache": paths for name, paths in caches.items()}
    going.update({each.receipt.id if each.receipt else str(folder): [folder] for folder, each in toolkits.items()})
    freed = {name: _caches.space(paths) for name, paths in going.items()}
    if not session.check_mode:
        for toolkit in toolkits.values():
            session.progress(f"removing {toolkit.folder}")
            _toolkits.delete(session, toolkit)
        session.progress("clearing caches")
        for path in (path for paths in _caches.find(session).values() for path in paths):
            remove(path)
    if os.geteuid() != 0:
        session.warnings.append("Clearing the package manager's cache needs root, so it stays.")
    total = sum(freed.values())
    return {
        "changed": bool(going),
        "changes": [Change(name, "remove", human_size(size), None).to_dict() for name, size in freed.items()],
        "freed": freed,
        "freed_bytes": total,
        "msg": f"{'Would free' if session.check_mode else 'Freed'} {human_size(total)}.",
    }
