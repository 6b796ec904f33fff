"""Keeps the receipt of `gpufleet_pip` true to the environment that it is about."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import Iterator, TypedDict, cast

from .._base.prefix import Prefix
from .._facts.distributions import installed
from . import manifest, receipts
from .receipts import Receipt


class PipPackage(TypedDict):
    version: str | None
    """None if its marker leaves it out, or its installation did not finish."""
    ours: bool
    imports: list[str]


class PipDetails(TypedDict):
    python: str
    packages: dict[str, PipPackage]


def constraints(prefix: Prefix) -> list[str]:
    """What no pip command may replace: the `pip_constraints` in the details of active receipts."""
    active = (each for each in receipts.read_all(prefix).values() if receipts.is_active(prefix, each))
    return [pin for each in active for pin in cast("list[str]", each.details.get("pip_constraints", []))]


def record(receipt: Receipt, names: list[str]) -> None:
    """Brings the versions and files of these packages of a `pip` receipt up to date."""
    present, packages = installed(receipt.path), receipt.details_as(PipDetails)["packages"]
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
    stored = (receipts.read(path) for path in prefix.receipts.glob("pip*.json"))
    receipt = next((each for each in stored if each and each.details.get("python") == str(python)), None)
    before = _stamps(receipt) if receipt else {}
    yield
    if receipt:
        replaced = [name for name, stamp in _stamps(receipt).items() if stamp != before[name]]
        if replaced:
            record(receipt, replaced)
            path = receipts.path_of(prefix, receipt.id)
            if receipt.details_as(PipDetails)["packages"]:
                receipts.write(path, receipt)
            else:
                path.unlink()


def _stamps(receipt: Receipt) -> dict[str, int | None]:
    present = installed(receipt.path)
    return {name: present[name].folder.stat().st_mtime_ns if name in present else None for name in receipt.inputs}


def go_back_to(prefix: Prefix, site_packages: str) -> None:
    """When the stack gets its earlier Python back, whose packages are as they were."""
    present, kept = receipts.find(prefix, "pip"), receipts.find(prefix, "pip", receipts.PREVIOUS)
    if not present or present.path == site_packages:
        return
    if kept and kept.path == site_packages:
        receipts.write(receipts.path_of(prefix, "pip"), kept)
    else:
        receipts.path_of(prefix, "pip").unlink()
