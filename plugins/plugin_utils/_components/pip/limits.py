"""What a lock, hashes and constraints mean for an entry and for what is installed. No index is asked."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Mapping
from typing import cast

from ....module_utils._build.spec import Source
from ....module_utils._facts.distributions import name_of
from ....module_utils._state import python_packages
from ....module_utils._state.python_packages import Details
from ....module_utils._state.snapshot import ReceiptSummary
from ..._builds import pins
from ..._packages.needs import PipNeed
from ..._planning import locking
from ..._planning.context import Context

with contextlib.suppress(ImportError):  # ansible-core brings it, but not into its sanity test of imports.
    from packaging.requirements import Requirement


def hold_to_lock(
    need: PipNeed, requirements: Mapping[str, Requirement], python: str, markers: dict[str, str], context: Context
) -> None:
    lock = context.declaration.lock
    applying = {name: each for name, each in requirements.items() if not each.marker or each.marker.evaluate(markers)}
    if not (lock and lock.is_binding and applying):
        return
    own_constraints, own_hashes = list(map(Requirement, need.constraints)), need.hashes
    asked = [
        *map(str, requirements.values()),
        *(
            text
            for step in context.steps
            if step.component == "pip"
            for each in step.downloads.pip
            for text in each.requirements
        ),
    ]
    packages = locking.hold_packages(need, asked, python, context)
    for name, requirement in applying.items():
        if source := git_source(str(requirement)):
            requirement.url = _at_commit(requirement, locking.pin_of(str(pins.locked_name(source)), context) or "")
        elif name not in packages and not (requirement.url or "").startswith("file:"):
            locking.refuse(lock, f"it lacks {name}.")
    for requirement in (*applying.values(), *own_constraints):
        name = name_of(requirement.name)
        if name in packages and not _allows(requirement, packages[name]["version"], markers):
            locking.refuse(lock, f"it has {name} {packages[name]['version']}, and {requirement} is declared.")
    for name in (
        name
        for name, each in packages.items()
        if own_hashes.get(name) and each.get("sha256") not in (None, *own_hashes[name])
    ):
        locking.refuse(lock, f"it has another hash of {name} than the file of requirements.")


def ruled_out(need: PipNeed, receipt: ReceiptSummary | None, markers: dict[str, str]) -> list[str]:
    """The receipt's packages that are another release, or another file, than the need allows."""
    if not (receipt and (need.constraints or need.hashes)):
        return []
    versions, origins = (
        python_packages.versions(receipt["details"]),
        cast(Details, receipt["details"]).get("origins", {}),
    )
    limits = (Requirement(text) for text in need.constraints if name_of(text) in versions)
    names = {name_of(each.name) for each in limits if not _allows(each, versions[name_of(each.name)], markers)}
    built_here = {name for name, each in origins.items() if "/builds/" in each["url"]}  # The hash is its sdist's.
    names.update(
        name
        for name, each in origins.items()
        if each["sha256"] not in (need.hashes.get(name) or [each["sha256"]]) and name not in built_here
    )
    if need.is_locked and "brought" not in receipt["details"]:  # Format 1 does not know what their dependencies are.
        names.update(name for name in map(name_of, need.requirements) if name in versions)
    return sorted(names)


def git_source(requirement: str) -> Source | None:
    address = re.fullmatch(
        r"git\+(\w+://[^/]*/[^@#]*)(?:@([^#]*))?(#.*)?", "".join(re.findall(r"@\s*(\S+)", requirement)[:1])
    )
    return Source("git", address[1].removeprefix("file://"), ref=address[2] or "") if address else None


def _at_commit(requirement: Requirement, commit: str) -> str:
    return re.sub(r"(://[^/]*/[^@#]*)(@[^#]*)?", rf"\1@{commit}", requirement.url or "", count=1)


def _allows(requirement: Requirement, version: str, markers: dict[str, str]) -> bool:
    applies = not requirement.marker or requirement.marker.evaluate(markers)
    with contextlib.suppress(ValueError):
        return not applies or requirement.specifier.contains(version, True)
    return False
