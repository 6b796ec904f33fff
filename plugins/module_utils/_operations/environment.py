"""Brings a prefix's generated files up to date, and tidies up after a run that was killed."""

from __future__ import annotations

from typing import Any

from .._base import options
from .._install.transaction import transaction
from .._runtime.session import Session
from .._state import snapshot
from .._state.changes import decide_environment

OPTIONS: options.Options = {**options.HOST, "system_wide": {"type": "bool"}, "login": {"type": "bool"}}


def run(session: Session) -> dict[str, Any]:
    change = decide_environment(snapshot.read(session.prefix, session.params["system_wide"], session.params["login"]))
    if change:
        with transaction(session):
            session.log.note(change.reason)
    return {
        "changed": bool(change),
        "changes": [change.to_dict()] if change else [],
        "path": str(session.prefix.env_script),
    }
