"""Proves the stack's Python, and switches to it."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import Iterator, TypedDict

from ..._base.errors import StackError
from ..._base.files import write_link, write_text
from ..._base.versions import series
from ..._facts import interpreters
from ..._facts.interpreters import Python
from ..._install.component import HostComponent, Restorer
from ..._runtime import current_python
from ..._runtime.checks import Check, passed
from ..._runtime.session import Session
from ..._state import manifest, pip_receipt
from ..._state.receipts import Receipt
from ..._tools import pip, vendor_builds


class Details(TypedDict):
    python: str


def _interpreter_of(receipt: Receipt) -> str:
    """Unlike `details["python"]`, it stays this receipt's when the stack moves on to another Python."""
    return receipt.inputs["interpreter"] or f"{receipt.path}/venvs/{series(receipt.version)}/bin/python"


def _switch(session: Session, receipt: Receipt) -> None:
    base = interpreters.describe(_interpreter_of(receipt), session.env)
    if not base:
        raise StackError("python-missing", f"{_interpreter_of(receipt)} no longer works.", "Declare it, and apply.")
    if receipt.inputs["interpreter"]:
        _adopt(receipt, base)
        return
    write_link(session.prefix.venv, f"venvs/{series(receipt.version)}")
    receipt.files = manifest.record(receipt.path, ["venv", "venv/pyvenv.cfg", "venv/bin/python"])
    receipt.search_paths = {"PATH": ["venv/bin"]}


def _restore(session: Session, receipt: Receipt) -> None:
    _switch(session, receipt)
    python = current_python.describe(session, receipt.details_as(Details)["python"])
    pip_receipt.go_back_to(session.prefix, python["site_packages"])


def _faults(receipt: Receipt) -> list[str]:
    python = _interpreter_of(receipt)
    return [] if os.path.exists(python) else [f"{python} is gone"]


def _adopt(receipt: Receipt, base: Python) -> None:
    # Scripts, since a link to a venv's python would lose the venv.
    names = ["python-bin/python", "python-bin/python3"]
    for name in names:
        write_text(Path(receipt.path, name), f'#!/bin/sh\nexec {shlex.quote(base["executable"])} "$@"\n', 0o755)
    receipt.files = manifest.record(receipt.path, names)
    own_scripts = [] if base["prefix"] in ("/usr", "/usr/local") else [base["scripts"]]
    receipt.search_paths = {"PATH": ["python-bin", *own_scripts]}


def _prove(session: Session, receipt: Receipt) -> Iterator[Check]:
    in_use = bool(receipt.files)
    name = receipt.details_as(Details)["python"] if in_use else _interpreter_of(receipt)
    python = interpreters.describe(name, session.env)
    if not python or series(python["version"]) != series(receipt.version):
        raise StackError("python-missing", f"{name} is not a working Python {series(receipt.version)}.", "Apply again.")
    yield passed("version", f"Python {python['version']} at {name}")
    yield passed("pip", " ".join(pip.run(session, name, ["--version"], "Asking pip its version").output.split()[:2]))
    if in_use:  # Not while adopting it, since a later step may bring the vendor's builds.
        yield from vendor_builds.checks(session)


COMPONENT = HostComponent("python_env", _prove, Restorer(_faults, _restore), _switch)
