"""What receipts say of the packages in a Python environment."""

from __future__ import annotations

import functools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Collection, Iterable, Mapping, Sequence, TypedDict, cast

from .._base.prefix import Prefix
from .._facts import distributions
from . import manifest, receipts
from .manifest import Entry
from .receipts import Receipt

_FILES_AT_ONCE = 200


class PipPackage(TypedDict, total=False):
    version: str | None
    """None if its marker leaves it out."""
    ours: bool
    imports: list[str]
    dependencies: bool


class Origin(TypedDict):
    """The file that a package was installed from."""

    url: str
    sha256: str


class Details(TypedDict, total=False):
    python: str
    packages: dict[str, PipPackage]
    """Those that `gpufleet_pip` names."""
    brought: dict[str, str]
    """The versions of the dependencies that this receipt watches. Each package is watched by one receipt."""
    origins: dict[str, Origin]


def versions(details: Mapping[str, object]) -> dict[str, str]:
    """Of the packages from indexes that a receipt watches."""
    known = cast(Details, details)
    named = known.get("packages", {}) if "python" in known else {}
    return {
        **known.get("brought", {}),
        **{name: str(each["version"]) for name, each in named.items() if each["version"]},
    }


def built(receipt: Receipt) -> list[str]:
    """The packages that are the receipt's own, and not from an index: a wheel, or TensorRT's bindings."""
    own = [receipt.details["name"]] if receipt.component.startswith("wheel:") else receipt.details.get("versions", ())
    return list(cast(Iterable[str], own))


def receipts_in(prefix: Prefix, site_packages: str) -> list[Receipt]:
    return [each for each in receipts.read_all(prefix).values() if each.path == site_packages]


def constraints(prefix: Prefix) -> list[str]:
    """What no pip command may replace: the `pip_constraints` in the details of active receipts."""
    active = (each for each in receipts.read_all(prefix).values() if receipts.is_active(prefix, each))
    return [pin for each in active for pin in cast("list[str]", each.details.get("pip_constraints", []))]


def damaged(receipt: Receipt) -> list[str]:
    """Those that are gone, or have a missing or altered file. One that a user upgraded is not damaged."""
    present = distributions.installed(receipt.path)
    drifted = {line.partition(": ")[2][len(receipt.path) + 1 :] for line in manifest.drift(receipt.path, receipt.files)}

    def is_damaged(name: str, version: str) -> bool:
        if name not in present:
            return True
        own = [f"{present[name].folder.name}/RECORD", *present[name].files(existing=False)]
        return present[name].version == version and not drifted.isdisjoint(own)

    return [name for name, version in versions(receipt.details).items() if drifted and is_damaged(name, version)]


def record(receipt: Receipt, names: Collection[str], touched: Collection[str], origins: Mapping[str, Origin]) -> None:
    """Brings these packages up to date, and those of the receipt's files that are among the `touched`."""
    details, present = receipt.details_as(Details), distributions.installed(receipt.path)
    named, brought, known = (
        details.get("packages", {}),
        details.setdefault("brought", {}),
        details.setdefault("origins", {}),
    )
    for name in names:
        before = versions(details).get(name)
        if name in present and name in named:
            named[name]["version"] = present[name].version
            brought.pop(name, None)
        elif name in present:
            brought[name] = present[name].version
        elif before:
            for table in (named, brought, receipt.inputs):
                table.pop(name, None)
        if name in origins and name in present:
            known[name] = origins[name]
        elif versions(details).get(name) != before:
            known.pop(name, None)
    fresh = {file for name in names if name in present for file in present[name].files()}
    shared = {
        file for name in versions(details).keys() & present.keys() for file in present[name].files(existing=False)
    }
    fresh.update(file for file in shared.intersection(touched) if os.path.lexists(f"{receipt.path}/{file}"))
    outdated = fresh.union(touched)
    receipt.files = [entry for entry in receipt.files if entry[0] not in outdated] + _entries(
        receipt.path, sorted(fresh)
    )


def forget_other_files(receipt: Receipt) -> None:
    """Those of releases that a user has replaced. A wheel's own files are absolute, and stay."""
    present = distributions.installed(receipt.path)
    listed = {file for name in versions(receipt.details) if name in present for file in present[name].files(False)}
    receipt.files = [entry for entry in receipt.files if entry[0] in listed or entry[0].startswith("/")]


def _entries(root: str, files: Sequence[str]) -> list[Entry]:
    batches = [files[start : start + _FILES_AT_ONCE] for start in range(0, len(files), _FILES_AT_ONCE)]
    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        return [entry for batch in pool.map(functools.partial(manifest.record, root), batches) for entry in batch]


def go_back_to(prefix: Prefix, site_packages: str) -> None:
    """When the stack gets its earlier Python back, whose packages are as they were."""
    present, kept = receipts.find(prefix, "pip"), receipts.find(prefix, "pip", receipts.PREVIOUS)
    if not present or present.path == site_packages:
        return
    if kept and kept.path == site_packages:
        receipts.write(receipts.path_of(prefix, "pip"), kept)
    else:
        receipts.path_of(prefix, "pip").unlink()
