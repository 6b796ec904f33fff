"""Proves a build tool by asking its version."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterator

from ..._base.errors import StackError
from ..._base.versions import fields
from ..._install.component import HostComponent
from ..._runtime.checks import Check, passed
from ..._runtime.session import Session
from ..._state.receipts import Receipt

SYSTEM = "system"
"""The version in the receipt of a distribution's package, which moves with the distribution."""


def version_in(output: str) -> str | None:
    match = re.search(r"\d+(?:\.\d+)+", output)
    return match[0] if match else None


def _prove(session: Session, receipt: Receipt) -> Iterator[Check]:
    name = receipt.component
    output = session.run([Path(receipt.path, "bin", name), "--version"], f"Asking {name} its version").output
    found = version_in(output) or "unknown"
    if receipt.version != SYSTEM and fields(found)[:2] != fields(receipt.version)[:2]:
        raise StackError("wrong-version", f"This is {name} {found}, and not {receipt.version}.", "Check its source.")
    yield passed("version", f"{name} {found}")


COMPONENT = HostComponent("build_tool", _prove)
