"""Decides what can be taken back, refuses before any change if something cannot, and then does it."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ..._base import options
from ..._base.errors import StackError
from ..._base.files import remove, write_link
from ..._facts import gpus
from ..._install import links
from ..._install.transaction import Transaction, now, transaction
from ..._runtime.session import Session
from ..._state import manifest, receipts
from ..._state.changes import Change
from ..._state.ledger import Ledger
from . import history, in_place
from .history import Reversal

OPTIONS: options.Options = {
    **options.HOST,
    "components": {"type": "list", "elements": "str"},
    "runs": {"type": "list", "elements": "str"},
    "when_busy": {"type": "str", "choices": ["stage", "switch"], "default": "stage"},
}
_DECLARE_IT = "Declare the version that you want, and apply."


def run(session: Session) -> dict[str, Any]:
    ledger = Ledger.read(session.prefix)
    interrupted = _interrupted(ledger)
    planned, _ = _plan(session, ledger, interrupted)
    if (planned or ledger.unfinished) and not session.check_mode:
        with transaction(session) as current:
            # Another host may have been quicker to the lock.
            planned, left = _plan(session, current.ledger, interrupted)
            for reversal in planned:
                (_switch_back if reversal.in_store else _put_back)(current, reversal)
            for reversal in left:  # Or the next rollback would stop at them.
                _mark(reversal, session.run_id)
    changes = [Change(each.component, "rollback", each.now, each.earlier).to_dict() for each in planned]
    runs = sorted({entry["run"] for reversal in planned for entry in reversal.entries})
    return {"changed": bool(planned) or ledger.unfinished, "changes": changes, "runs": runs}


def _plan(session: Session, ledger: Ledger, interrupted: str | None) -> tuple[list[Reversal], list[Reversal]]:
    """What is taken back, in order, and what has to stay."""
    components, runs = session.params["components"] or (), session.params["runs"]
    if runs is None:
        runs = [interrupted or _last_run(session, ledger)]
    found = history.reversals(ledger.history, components, runs)
    planned = [reversal for reversal in found if _is_ours_to_undo(session, reversal)]
    if found and not planned and session.params["runs"] is None:
        names = ", ".join(reversal.component for reversal in found)
        message = f"The last change was to {names}, which cannot be put back from what the prefix keeps."
        raise StackError("not-kept", message, f"{_DECLARE_IT} To go further back, name a component.")
    for reversal in planned:
        _check_kept(session, reversal)
    holders = gpus.holders(os.environ) if planned and session.params["when_busy"] != "switch" else []
    if holders:
        message = f"A GPU is in use by {', '.join(holders)}, so nothing was rolled back."
        raise StackError("gpu-busy", message, "Run again when it is idle, or set when_busy: switch (--force).")
    # What was added goes first, while the Python that it is in is still the stack's.
    ordered = [each for each in reversed(planned) if not each.earlier] + [each for each in planned if each.earlier]
    return ordered, [reversal for reversal in found if reversal not in planned]


def _interrupted(ledger: Ledger) -> str | None:
    """The run that a killed rollback was taking back. Running it again finishes that, and goes no further."""
    return ledger.history[-1].get("undoes") if ledger.unfinished and ledger.history else None


def _last_run(session: Session, ledger: Ledger) -> str:
    components = session.params["components"] or ()
    subject = " or ".join(components) or f"the stack in {session.prefix.path}"
    last = history.last_run(ledger.history, components, session.run_id)
    if last is None:
        known = ", ".join(dict.fromkeys(entry["component"] for entry in ledger.history)) or "nothing"
        message = f"No change to {subject} is left to roll back."
        raise StackError("nothing-to-roll-back", message, f"This prefix has a history of {known}.")
    reversals = history.reversals(ledger.history, components, [last])
    had_something = any(each.earlier or each.component in ledger.foreign_links for each in reversals)
    if reversals and not had_something and history.is_first(ledger.history, last):
        message = f"There is nothing to go back to: the last change to {subject} was its first installation."
        raise StackError("nothing-to-roll-back", message, "To remove a component, declare it with state: absent.")
    return last


def _is_ours_to_undo(session: Session, reversal: Reversal) -> bool:
    if reversal.in_store or in_place.way_back(reversal):
        return True
    warning = f"{reversal.component} stays as it is: it cannot be put back from what the prefix keeps."
    if warning not in session.warnings:
        session.warnings.append(warning)
    return False


def _check_kept(session: Session, reversal: Reversal) -> None:
    if not reversal.earlier:
        return
    name, stored = f"{reversal.component} {reversal.earlier}", reversal.in_store
    kept = receipts.read(_kept_receipt(session, reversal))
    if not kept or kept.version != reversal.earlier:
        raise StackError("not-kept", f"{name} is no longer on this host, so nothing was rolled back.", _DECLARE_IT)
    way = in_place.way_back(reversal)
    faults = manifest.drift(kept.path, kept.files, False) if stored else way.faults(session, kept) if way else []
    if faults:
        raise StackError("not-kept", f"{name} is not whole ({faults[0]}), so nothing was rolled back.", _DECLARE_IT)


def _kept_receipt(session: Session, reversal: Reversal) -> Path:
    if reversal.in_store:
        return receipts.path_of(session.prefix, f"{reversal.component}-{reversal.earlier}")
    return session.prefix.receipts / "previous" / f"{reversal.id}.json"


def _switch_back(current: Transaction, reversal: Reversal) -> None:
    """The newer version stays in the store, so going forward again only moves the link too."""
    link = current.prefix.active_link(reversal.component)
    kept = receipts.read(_kept_receipt(current.session, reversal)) if reversal.earlier else None
    if kept:
        links.link_version(current, kept)
        if not link.is_symlink():
            links.move_aside(current, reversal.component)
        write_link(link, kept.id)
    elif current.prefix.active_version(reversal.component):
        if reversal.component in current.ledger.foreign_links:
            write_link(link, current.ledger.foreign_links.pop(reversal.component))
        else:
            remove(link)
    _record(current, reversal)


def _put_back(current: Transaction, reversal: Reversal) -> None:
    way, path = in_place.way_back(reversal), receipts.path_of(current.prefix, reversal.id)
    assert way
    kept_path = _kept_receipt(current.session, reversal)
    kept, present = receipts.read(kept_path), receipts.read(path)
    if reversal.earlier and kept:
        way.restore(current.session, kept)
        receipts.write(path, kept)
    elif present and way.uninstall:
        way.uninstall(current, present)
        remove(path)
    _record(current, reversal)
    remove(kept_path)


def _mark(reversal: Reversal, this_run: str) -> None:
    for entry in reversal.entries:
        entry["undone_by"] = this_run


def _record(current: Transaction, reversal: Reversal) -> None:
    this_run, last = current.session.run_id, reversal.entries[-1]
    _mark(reversal, this_run)
    reverse = {"run": this_run, "time": now(), "from": reversal.now, "to": reversal.earlier, "undoes": last["run"]}
    current.ledger.history.append({"id": last["id"], "component": last["component"], **reverse})
    current.save()
