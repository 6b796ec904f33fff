"""The stack's Python: a venv of our own, or an interpreter that the user names."""

from __future__ import annotations

import glob
import os
from typing import TypedDict

from ..._base import options
from ..._base.errors import StackError
from ..._base.files import remove, write_text
from ..._base.versions import satisfies, series
from ..._facts import interpreters
from ..._facts.interpreters import Python
from ..._install.ensure import ensure
from ..._install.transaction import Transaction
from ..._runtime.call import Result
from ..._runtime.session import Session
from ..._state import watches
from ..._state.receipts import Receipt
from ..._tools import conda, pip
from ..._tools.packages.host import install_needed
from .component import COMPONENT, Details

OPTIONS: options.Options = {
    **options.INSTALL,
    **conda.OPTIONS,
    "version": options.VERSION,
    "interpreter": {"type": "str"},
}


class Payload(TypedDict):
    base: Python | None
    """None if conda is to bring it."""


def run(session: Session) -> Result:
    return ensure(session, _install, COMPONENT, _uninstall)


def _install(transaction: Transaction, receipt: Receipt) -> None:
    session = transaction.session
    install_needed(session)
    base = session.payload(Payload)["base"] or _from_conda(session, session.params["version"])
    receipt.path, receipt.version = str(session.prefix.home), base["version"]
    # Last, so that the tools in a conda environment, its mpicc above all, do not hide the stack's.
    receipt.rank = 90
    if receipt.inputs["interpreter"]:
        receipt.details = Details(python=base["executable"])
    else:
        _make_venv(session, receipt, base)


def _from_conda(session: Session, version: str) -> Python:
    """A Python for the venv to stand on. Nothing else is installed there, so it can be made anew at any time."""
    folder = session.prefix.home / "pythons" / version
    python = interpreters.describe(str(folder / "bin" / "python"), session.env)
    if not (python and python["ensurepip"] and (folder / ".complete").exists()):
        remove(folder)
        conda.create(session, folder, session.call["conda_packages"], session.params["channels"])
        write_text(folder / ".complete", "")
        python = interpreters.describe(str(folder / "bin" / "python"), session.env)
    if not python or not satisfies(python["version"], version):
        raise StackError("python-missing", f"conda did not deliver a working Python {version}.", "Check channels.")
    return python


def _make_venv(session: Session, receipt: Receipt, base: Python) -> None:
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
    needed = (f"{folder}/bin/pip", base["executable"], os.path.realpath(base["executable"]))
    receipt.watches = [watches.names(glob.escape(path)) for path in needed]
    receipt.details = Details(python=str(prefix.venv / "bin" / "python"))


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
