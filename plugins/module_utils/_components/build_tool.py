"""The module `build_tool`: one program, such as CMake, for a host whose own is missing or too old."""

from __future__ import annotations

import glob
import re
from pathlib import Path
from typing import Any, Iterator

from .._base import options
from .._base.errors import StackError
from .._base.files import write_link
from .._base.versions import fields
from .._install.ensure import ensure
from .._install.transaction import Transaction
from .._runtime.checks import Check, Proof, passed
from .._runtime.session import Session
from .._state import watches
from .._state.receipts import Receipt
from .._tools import conda, pip
from .._tools.packages.host import install_needed

OPTIONS: options.Options = {
    **options.INSTALL,
    **conda.OPTIONS,
    "name": {"type": "str", "required": True},
    "requirement": {"type": "raw", "default": "any"},
    "method": {"type": "str", "choices": ["auto", "pip", "conda", "system"], "default": "auto"},
}
SYSTEM = "system"
"""The version in the receipt of a distribution's package, which moves with the distribution."""


def run(session: Session) -> dict[str, Any]:
    return ensure(session, _install, PROOF)


def version_in(output: str) -> str | None:
    match = re.search(r"\d+(?:\.\d+)+", output)
    return match[0] if match else None


def _install(transaction: Transaction, receipt: Receipt) -> None:
    session, folder, name = transaction.session, Path(receipt.path), receipt.component
    if "pip" in session.data:
        pip.unpack(session, session.data["pip"], session.data["folder"], folder / session.data["into"])
    elif "conda" in session.data:
        conda.create(session, folder / "conda", session.data["conda"], session.params["channels"])
        for program in session.data["programs"]:
            write_link(folder / "bin" / program, f"../conda/bin/{program}")
    else:
        install_needed(session)
        write_link(folder / "bin" / name, f"/usr/bin/{name}")
        receipt.watches = [watches.names(glob.escape(f"/usr/bin/{name}"))]
    receipt.search_paths = {"PATH": ["bin"]}


def _prove(session: Session, receipt: Receipt) -> Iterator[Check]:
    name = receipt.component
    output = session.run([Path(receipt.path, "bin", name), "--version"], f"Asking {name} its version").output
    found = version_in(output) or "unknown"
    if receipt.version != SYSTEM and fields(found)[:2] != fields(receipt.version)[:2]:
        raise StackError("wrong-version", f"This is {name} {found}, and not {receipt.version}.", "Check its source.")
    yield passed("version", f"{name} {found}")


PROOF = Proof("build_tool", _prove)
