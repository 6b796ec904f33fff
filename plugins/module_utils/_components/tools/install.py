"""The module `build_tool`: one program, such as CMake, for a host whose own is missing or too old."""

from __future__ import annotations

import glob
from pathlib import Path
from typing import TypedDict

from ..._base import options
from ..._base.files import write_link
from ..._install.ensure import ensure
from ..._install.transaction import Transaction
from ..._runtime.call import Result
from ..._runtime.session import Session
from ..._state import watches
from ..._state.receipts import Receipt
from ..._tools import conda, pip_unpacking
from ..._tools.packages.host import install_needed
from .component import COMPONENT

OPTIONS: options.Options = {
    **options.INSTALL,
    **conda.OPTIONS,
    "name": {"type": "str", "required": True},
    "requirement": {"type": "raw", "default": "any"},
    "method": {"type": "str", "choices": ["auto", "pip", "conda", "system"], "default": "auto"},
}


class Payload(TypedDict, total=False):
    pip: list[str]
    folder: str
    """The folder in the wheel that has the program, and where it goes."""
    into: str
    programs: list[str]
    """Those to take from a conda environment."""


def run(session: Session) -> Result:
    return ensure(session, _install, COMPONENT)


def _install(transaction: Transaction, receipt: Receipt) -> None:
    session, folder, name = transaction.session, Path(receipt.path), receipt.component
    payload = session.payload(Payload)
    if "pip" in payload:
        pip_unpacking.unpack(session, payload["pip"], payload["folder"], folder / payload["into"])
    elif "conda_packages" in session.call:
        conda.create(session, folder / "conda", session.call["conda_packages"], session.params["channels"])
        for program in payload["programs"]:
            write_link(folder / "bin" / program, f"../conda/bin/{program}")
    else:
        install_needed(session)
        write_link(folder / "bin" / name, f"/usr/bin/{name}")
        receipt.watches = [watches.names(glob.escape(f"/usr/bin/{name}"))]
    receipt.search_paths = {"PATH": ["bin"]}
