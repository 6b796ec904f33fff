"""The Python that a module installs into, on its host."""

from __future__ import annotations

from .._base.errors import StackError
from .._base.prefix import Prefix, host_path
from .._facts import interpreters
from .._facts.interpreters import Python
from .._state import receipts
from .session import Session


def of_stack(prefix: Prefix) -> str | None:
    receipt = receipts.find(prefix, "python")
    return str(receipt.details["python"]) if receipt else None


def find(session: Session) -> Python:
    """The module's option `python`, else the stack's."""
    named = session.params.get("python")
    is_drafted = named and session.prefix.drafted() and host_path(named).parent == session.prefix.venv / "bin"
    return describe(session, named if named and not is_drafted else of_stack(session.prefix))


def describe(session: Session, name: str | None) -> Python:
    python = interpreters.describe(name, session.env) if name else None
    if not python:
        message = f"{name} is not a working Python." if name else "This stack has no Python yet."
        raise StackError("python-missing", message, "Declare gpufleet_python, or name an interpreter in python.")
    return python
