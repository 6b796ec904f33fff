"""The draft of the stack's next venv: what it records, and how a plan sees it.

A draft is reached as `gpufleet/next-venv`. Its receipts and scripts name that path until it is switched to.
"""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Sequence, TypedDict, TypeVar, cast

from .._base.files import read_document, read_link, read_text, write_text
from .._base.prefix import Prefix
from . import receipts, snapshot
from .ledger import Switch
from .snapshot import Installations, ReceiptSummary
from .wanted import ChangeDict

FORMAT = 1
UNFINISHED = "unfinished"
"""A file in the folder of a draft or a restore point, for as long as its environment is being changed."""
IN_USE, NEXT = "venv", "next-venv"

_Json = TypeVar("_Json")


class Record(TypedDict):
    format: int
    venv: str
    """Its folder, relative to `gpufleet/`."""
    base: str | None
    """The venv that was in use when it was begun."""
    listing: list[str]
    """What that one held then."""
    steps: dict[str, ChangeDict]
    """The steps that have changed it, by their digests."""
    switches: list[Switch]
    """What the ledger gets when it is switched to."""


class Summary(TypedDict):
    token: str
    steps: dict[str, ChangeDict]
    receipts: dict[str, ReceiptSummary | None]
    """None for one that goes with the venv in use."""


def read(prefix: Prefix) -> Record | None:
    return (
        cast(Record, read_document(prefix.draft / "draft.json", FORMAT)) if prefix.draft and prefix.drafted() else None
    )


def write(prefix: Prefix, record: Record) -> None:
    assert prefix.draft
    write_text(prefix.draft / "draft.json", json.dumps(record) + "\n")


def venv_in_use(prefix: Prefix) -> str | None:
    """Relative to `gpufleet/`. A file names it too, so that it is not lost with its link."""
    return read_text(prefix.environments / "in-use") or read_link(prefix.venv)


def summary(prefix: Prefix) -> Summary | None:
    """None unless there is a draft that a run can go on from."""
    for folder in prefix.environments.glob("draft-*"):
        token = folder.name.partition("-")[2]
        view = Prefix(str(prefix.path), token)
        record = read(view)
        if not record or (folder / UNFINISHED).exists() or record["base"] != venv_in_use(prefix):
            continue
        ids = [Path(name).stem for name in view.drafted() if os.path.dirname(name) == "receipts"]
        found = {each: receipts.find(view, each) for each in ids}
        own = {each: snapshot.summary(view, receipt) if receipt else None for each, receipt in found.items()}
        if own.get("python") and not any(each and each["drift"] for each in own.values()):
            return as_in_use(Summary(token=token, steps=record["steps"], receipts=own))
    return None


def switched(state: Installations, draft: Summary) -> Installations:
    """The prefix as it would be after a switch to the draft."""
    found = {**state["receipts"], **draft["receipts"]}
    return {**state, "receipts": {name: each for name, each in found.items() if each}}


def relocated(text: str, old: Sequence[str], new: str) -> str:
    """With every path in one of the venvs `old` leading into `new`. All are relative to `gpufleet/`."""
    return re.sub(rf"/gpufleet/(?:{'|'.join(map(re.escape, old))})(?![\w.-])", f"/gpufleet/{new}", text)


def as_in_use(data: _Json) -> _Json:
    """With the paths that it will have after the switch."""
    return json.loads(relocated(json.dumps(data), [NEXT], IN_USE))
