"""The stack's Python: a venv of our own, or an interpreter that the user names."""

from __future__ import annotations

import glob
import os
import shlex
from pathlib import Path
from typing import Any, Iterator

from .._base import options
from .._base.errors import StackError
from .._base.files import remove, write_link, write_text
from .._base.versions import satisfies, series
from .._facts import interpreters
from .._install.ensure import ensure
from .._install.transaction import Transaction
from .._runtime.checks import Check, Proof, passed
from .._runtime.session import Session
from .._state import manifest, receipts, watches
from .._state.receipts import Receipt
from .._tools import conda, pip, vendor_builds
from .._tools.packages.host import install_needed

OPTIONS: options.Options = {
    **options.INSTALL,
    **conda.OPTIONS,
    "version": options.VERSION,
    "interpreter": {"type": "str"},
}


def run(session: Session) -> dict[str, Any]:
    return ensure(session, _install, PROOF, _uninstall)


def target(session: Session) -> dict[str, Any]:
    """Describes the Python that a module installs into: its option `python`, else the stack's."""
    stack = receipts.read(receipts.path_of(session.prefix, "python"))
    name = session.params.get("python") or (stack.details["python"] if stack else None)
    python = interpreters.describe(name, session.env) if name else None
    if not python:
        message = f"{name} is not a working Python." if name else "This stack has no Python yet."
        raise StackError("python-missing", message, "Declare gpufleet_python, or name an interpreter in python.")
    return python


def _install(transaction: Transaction, receipt: Receipt) -> None:
    session = transaction.session
    install_needed(session)
    base = session.data["base"] or _from_conda(session, session.params["version"])
    receipt.path, receipt.version = str(session.prefix.home), base["version"]
    # Last, so that the tools in a conda environment, its mpicc above all, do not hide the stack's.
    receipt.rank = 90
    (_adopt if receipt.inputs["interpreter"] else _make_venv)(session, receipt, base)


def _from_conda(session: Session, version: str) -> dict[str, Any]:
    """A Python for the venv to stand on. Nothing else is installed there, so it can be made anew at any time."""
    folder = session.prefix.home / "pythons" / version
    python = interpreters.describe(str(folder / "bin" / "python"), session.env)
    if not (python and python["ensurepip"] and (folder / ".complete").exists()):
        remove(folder)
        conda.create(session, folder, session.data["conda"], session.params["channels"])
        write_text(folder / ".complete", "")
        python = interpreters.describe(str(folder / "bin" / "python"), session.env)
    if not python or not satisfies(python["version"], version):
        raise StackError("python-missing", f"conda did not deliver a working Python {version}.", "Check channels.")
    return python


def _make_venv(session: Session, receipt: Receipt, base: dict[str, Any]) -> None:
    """Each Python version has a venv of its own, so a change of version loses nothing that a user installed."""
    prefix = session.prefix
    if prefix.venv.exists() and not prefix.venv.is_symlink():
        raise StackError("not-ours", f"{prefix.venv} exists, and gpufleet did not make it.", "Move it away.")
    folder = prefix.home / "venvs" / series(base["version"])
    for name in ("python", "python3", f"python{folder.name}", os.path.basename(base["executable"])):
        if os.path.realpath(folder / "bin" / name) != os.path.realpath(base["executable"]):
            remove(folder / "bin" / name)  # venv keeps links that are there, even broken ones.
    session.run([base["executable"], "-m", "venv", "--without-pip", "--prompt", "gpufleet", folder], "Making a venv")
    pip.bootstrap(session, folder / "bin" / "python")
    pip.run(session, folder / "bin" / "python", ["--version"], "Checking the venv's pip")
    write_link(prefix.venv, str(folder.relative_to(prefix.home)))
    receipt.files = manifest.record(receipt.path, ["venv", "venv/pyvenv.cfg", "venv/bin/python"])
    needed = (f"{prefix.venv}/bin/pip", base["executable"], os.path.realpath(base["executable"]))
    receipt.watches = [watches.names(glob.escape(path)) for path in needed]
    receipt.search_paths = {"PATH": ["venv/bin"]}
    receipt.details = {"python": str(prefix.venv / "bin" / "python")}


def _adopt(session: Session, receipt: Receipt, base: dict[str, Any]) -> None:
    # Scripts, since a link to a venv's python would lose the venv.
    names = ["python-bin/python", "python-bin/python3"]
    for name in names:
        write_text(Path(receipt.path, name), f'#!/bin/sh\nexec {shlex.quote(base["executable"])} "$@"\n', 0o755)
    receipt.files = manifest.record(receipt.path, names)
    own_scripts = [] if base["prefix"] in ("/usr", "/usr/local") else [base["scripts"]]
    receipt.search_paths = {"PATH": ["python-bin", *own_scripts]}
    receipt.details = {"python": base["executable"]}


def interpreter_of(receipt: Receipt) -> str:
    """Unlike `details["python"]`, it stays this receipt's when the stack moves on to another Python."""
    return receipt.inputs["interpreter"] or f"{receipt.path}/venvs/{series(receipt.version)}/bin/python"


def restore(session: Session, receipt: Receipt) -> None:
    """Makes an earlier receipt's Python the stack's again."""
    base = interpreters.describe(interpreter_of(receipt), session.env)
    if not base:
        raise StackError("python-missing", f"{interpreter_of(receipt)} no longer works.", "Declare it, and apply.")
    if receipt.inputs["interpreter"]:
        _adopt(session, receipt, base)
    else:
        write_link(session.prefix.venv, f"venvs/{series(receipt.version)}")


def _uninstall(transaction: Transaction, receipt: Receipt) -> None:
    prefix = transaction.prefix
    remove(prefix.home / "python-bin")
    if prefix.venv.is_symlink():
        remove(prefix.venv)
    if transaction.session.wanted.force:
        remove(prefix.home / "venvs")
        remove(prefix.home / "pythons")
    elif (prefix.home / "venvs").exists():
        transaction.session.warn(
            f"{prefix.home}/venvs may hold packages that users added, so it stays. Delete it at will."
        )


def _prove(session: Session, receipt: Receipt) -> Iterator[Check]:
    name = receipt.details["python"]
    python = interpreters.describe(name, session.env)
    if not python or series(python["version"]) != series(receipt.version):
        raise StackError("python-missing", f"{name} is not a working Python {series(receipt.version)}.", "Apply again.")
    yield passed("version", f"Python {python['version']} at {name}")
    yield passed("pip", " ".join(pip.run(session, name, ["--version"], "Asking pip its version").output.split()[:2]))
    if receipt.installed_at:  # Not while adopting it, since a later step may bring the vendor's builds.
        yield from vendor_builds.checks(session)


PROOF = Proof("python_env", _prove)
