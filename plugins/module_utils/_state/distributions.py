"""What is installed in a Python environment, read from its site-packages."""

from __future__ import annotations

import contextlib
import csv
import os
import re
from pathlib import Path
from typing import Iterator, NamedTuple

from .._base.files import read_text
from .._base.prefix import Prefix
from . import manifest
from . import receipts as _receipts
from .receipts import Receipt


class Distribution(NamedTuple):
    name: str
    version: str
    folder: Path
    """Its `.dist-info`."""

    def files(self, existing: bool = True) -> list[str]:
        """Relative to site-packages."""
        return [
            name for name in listed_files(self.folder) if not existing or os.path.lexists(self.folder.parent / name)
        ]

    def modules(self) -> list[str]:
        """What it is imported as: the module of its own name, else its only one, else nothing."""
        matches = (
            re.fullmatch(r"([A-Za-z]\w*)(?:/__init__\.py|\.py|(?:\.[\w-]+)?\.so)", name) for name in self.files()
        )
        modules = sorted({match[1] for match in matches if match})
        own = [module for module in modules if name_of(module) == self.name]
        return own or (modules if len(modules) == 1 else [])


def listed_files(folder: Path) -> list[str]:
    """What the RECORD in a `.dist-info` lists, without bytecode."""
    rows = csv.reader((read_text(folder / "RECORD") or "").splitlines())
    return [row[0] for row in rows if row and not row[0].endswith(".pyc")]


def name_of(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def installed(site_packages: str) -> dict[str, Distribution]:
    found = {}
    for folder in Path(site_packages).glob("[!~]*.dist-info"):
        name, _, version = folder.stem.rpartition("-")
        found[name_of(name)] = Distribution(name_of(name), version, folder)
    return found


def record(receipt: Receipt, names: list[str]) -> None:
    """Brings the versions and files of these packages of a `pip` receipt up to date."""
    present, packages = installed(receipt.path), receipt.details["packages"]
    fresh = [name for each in names if each in present for name in present[each].files()]
    for name in names:
        if name in present:
            packages[name]["version"] = present[name].version
        elif packages[name]["version"]:
            del packages[name]
            receipt.inputs.pop(name, None)
    others = (present[each] for each in packages if each in present and each not in names)
    kept = {name for other in others for name in other.files(existing=False)}.difference(fresh)
    receipt.files = [entry for entry in receipt.files if entry[0] in kept] + manifest.record(receipt.path, fresh)


@contextlib.contextmanager
def following(prefix: Prefix, python: str | Path) -> Iterator[None]:
    """When the block replaces a package of `gpufleet_pip`, as another's dependency say, that is no drift."""
    receipts = (_receipts.read(path) for path in prefix.receipts.glob("pip*.json"))
    receipt = next((each for each in receipts if each and each.details.get("python") == str(python)), None)
    before = _stamps(receipt) if receipt else {}
    yield
    if receipt:
        replaced = [name for name, stamp in _stamps(receipt).items() if stamp != before[name]]
        if replaced:
            record(receipt, replaced)
            path = _receipts.path_of(prefix, receipt.id)
            if receipt.details["packages"]:
                _receipts.write(path, receipt)
            else:
                path.unlink()


def _stamps(receipt: Receipt) -> dict[str, int | None]:
    present = installed(receipt.path)
    return {name: present[name].folder.stat().st_mtime_ns if name in present else None for name in receipt.inputs}
