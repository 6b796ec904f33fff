"""Brings a prefix's generated files up to date, and tidies up after a run that was killed."""

from __future__ import annotations

from .._base import options
from .._install.transaction import transaction
from .._runtime.call import Result
from .._runtime.session import Session
from .._state import receipts
from .._state.environment_files import decide_environment, outdated_files
from .._state.ledger import Ledger

OPTIONS: options.Options = {**options.HOST, "system_wide": {"type": "bool"}, "login": {"type": "bool"}}


def run(session: Session) -> Result:
    prefix, ledger = session.prefix, Ledger.read(session.prefix)
    system_wide = ledger.is_system_wide(prefix, session.params["system_wide"])
    outdated = outdated_files(prefix, receipts.read_all(prefix).values(), system_wide, session.params["login"])
    change = decide_environment(ledger.unfinished, outdated)
    if change:
        with transaction(session):
            session.log.note(change.reason)
    return {
        "changed": bool(change),
        "changes": [change.to_dict()] if change else [],
        "path": str(session.prefix.env_script),
    }
