"""Receipts: what was installed, from which inputs, and every file of it."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Mapping, TypedDict, TypeVar, cast

from .._base.files import read_document, write_text
from .._base.prefix import Prefix
from .manifest import Entry
from .wanted import Inputs

FORMAT = 1
STAGED = "staged"
"""The folder of replacements that wait beside the installation of the same id."""
PREVIOUS = "previous"
"""The folder of installations that were replaced, for a rollback."""
_Details = TypeVar("_Details")


class Watch(TypedDict, total=False):
    """Something outside an installation that it was made from, with its value then."""

    kind: str
    path: str
    value: object
    patterns: list[str]
    skip: list[str]
    times: str


@dataclass
class Receipt:
    id: str
    component: str
    version: str
    path: str
    """The store folder or, for what is installed in place, the folder that `files` are relative to."""
    in_store: bool = True
    proof: str = ""
    inputs: Inputs = field(default_factory=dict)
    search_paths: dict[str, list[str]] = field(default_factory=dict)
    """Folders to put first in PATH and its like: absolute, or relative to the installation."""
    homes: list[str] = field(default_factory=list)
    """Variables that name the installation, such as CUDA_HOME."""
    variables: dict[str, str] = field(default_factory=dict)
    rank: int = 50
    """Lower comes earlier in search paths."""
    details: Mapping[str, object] = field(default_factory=dict)
    """The module's own return values."""
    watches: list[Watch] = field(default_factory=list)
    installed_at: str = ""
    files: list[Entry] = field(default_factory=list)
    active: bool = True
    """False if it is installed in place, and not in env.sh yet."""

    def details_as(self, kind: type[_Details]) -> _Details:
        return cast(_Details, self.details)


_FIELDS = {field.name for field in fields(Receipt)}


def name_of_file(receipt_id: str, folder: str = "") -> str:
    """Relative to the prefix's `gpufleet/`."""
    return str(Path("receipts", folder, f"{receipt_id}.json"))


def path_of(prefix: Prefix, receipt_id: str, folder: str = "") -> Path:
    return prefix.state_file(name_of_file(receipt_id, folder))


def find(prefix: Prefix, receipt_id: str, folder: str = "") -> Receipt | None:
    return read(path_of(prefix, receipt_id, folder))


def read(path: Path) -> Receipt | None:
    """None for a missing or damaged receipt, so that its component counts as not installed."""
    document = read_document(path, FORMAT) or {}
    try:
        receipt = Receipt(**{name: value for name, value in document.items() if name in _FIELDS})
        return receipt if _well_formed(receipt) else None
    except (TypeError, KeyError):
        return None


def _well_formed(receipt: Receipt) -> bool:
    return (
        all(isinstance(vars(receipt)[name], type(blank)) for name, blank in vars(Receipt("", "", "", "")).items())
        and all(len(entry) in (2, 5) and isinstance(entry[0], str) for entry in receipt.files)
        and all(watch["kind"] and "value" in watch for watch in receipt.watches)
    )


def read_all(prefix: Prefix, folder: str = "") -> dict[str, Receipt]:
    ids = {path.stem for path in (prefix.receipts / folder).glob("*.json")}
    ids.update(Path(name).stem for name in prefix.drafted() if Path(name).parent == Path("receipts", folder))
    receipts = (find(prefix, each, folder) for each in sorted(ids, key=name_of_file))
    return {receipt.id: receipt for receipt in receipts if receipt}


def write(path: Path, receipt: Receipt) -> None:
    write_text(path, json.dumps({"format": FORMAT, **vars(receipt)}, separators=(",", ":")) + "\n")


def is_active(prefix: Prefix, receipt: Receipt) -> bool:
    return prefix.active_version(receipt.component) == receipt.version if receipt.in_store else receipt.active


def public_path(prefix: Prefix, receipt: Receipt) -> Path:
    """The path to give users and builds. Unlike the store folder, it survives a repair."""
    return prefix.version_link(receipt.component, receipt.version) if receipt.in_store else Path(receipt.path)
