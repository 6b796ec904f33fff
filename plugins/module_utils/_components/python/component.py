"""Proves the stack's Python, and switches to it."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import Iterator, TypedDict

from ..._base.errors import StackError
from ..._base.files import remove, write_link, write_text
from ..._base.versions import series
from ..._facts import interpreters
from ..._facts.interpreters import Python
from ..._install.component import HostComponent, Restorer
from ..._install.environments import drafting
from ..._runtime import current_python
from ..._runtime.checks import Check, passed
from ..._runtime.session import Session
from ..._state import drafts, manifest, python_packages
from ..._state.receipts import Receipt
from ..._tools import pip, vendor_builds


class Details(TypedDict):
    python: str


def _interpreter_of(receipt: Receipt) -> str:
    return receipt.inputs["interpreter"] or receipt.details_as(Details)["python"]


def _link_of_format_1(receipt: Receipt) -> str | None:
    """Such a receipt lists the link to its venv, `venvs/<series>`."""
    return next((entry[1] for entry in receipt.files if entry[0] == drafts.IN_USE), None)


def _switch(session: Session, receipt: Receipt) -> None:
    """A venv is switched to with its draft."""
    if receipt.inputs["interpreter"]:
        _adopt(receipt, current_python.describe(session, receipt.inputs["interpreter"]))


def _restore(session: Session, receipt: Receipt) -> None:
    _switch(session, receipt)
    if not receipt.inputs["interpreter"]:
        remove(session.prefix.home / "python-bin")
    if link := _link_of_format_1(receipt):
        write_link(session.prefix.venv, link)
        remove(session.prefix.environments / "in-use")
    python = current_python.describe(session, receipt.details_as(Details)["python"])
    python_packages.go_back_to(session.prefix, python["site_packages"])


def _faults(receipt: Receipt) -> list[str]:
    link = _link_of_format_1(receipt)
    python = f"{receipt.path}/{link}/bin/python" if link else _interpreter_of(receipt)
    return [] if os.path.exists(python) else [f"{python} is gone"]


def _adopt(receipt: Receipt, base: Python) -> None:
    # Scripts, since a link to a venv's python would lose the venv.
    names = drafting.ADOPTED_SCRIPTS
    for name in names:
        write_text(Path(receipt.path, name), f'#!/bin/sh\nexec {shlex.quote(base["executable"])} "$@"\n', 0o755)
    receipt.files = manifest.record(receipt.path, names)
    own_scripts = [] if base["prefix"] in ("/usr", "/usr/local") else [base["scripts"]]
    receipt.search_paths = {"PATH": ["python-bin", *own_scripts]}


def _prove(session: Session, receipt: Receipt) -> Iterator[Check]:
    in_use = bool(receipt.files) and not session.call.get("wanted")
    name = _interpreter_of(receipt)
    python = interpreters.describe(name, session.env)
    if not python or series(python["version"]) != series(receipt.version):
        raise StackError("python-missing", f"{name} is not a working Python {series(receipt.version)}.", "Apply again.")
    yield passed("version", f"Python {python['version']} at {name}")
    yield passed("pip", " ".join(pip.run(session, name, ["--version"], "Asking pip its version").output.split()[:2]))
    if in_use:  # Not while adopting it, since a later step may bring the vendor's builds.
        yield from vendor_builds.checks(session)


COMPONENT = HostComponent("python_env", _prove, Restorer(_faults, _restore), _switch)
