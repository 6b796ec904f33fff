"""A porting plan as a document: the packages, and the inventory variables that carry it out."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from .._collection import Catalog, redact, without_credentials
from .graph import Graph, Package
from .indexes import Indexes
from .judge import Judge, Status
from .known import KnownPackages
from .resolver import Resolver

_ACCELERATORS = {None: ("ppu", "rocm"), "ppu": ("ppu",), "dcu": ("rocm",), "rocm": ("rocm",)}


@dataclass(frozen=True)
class Question:
    target: str
    index: str
    public_indexes: Sequence[str] = ()
    also: Sequence[str] = ()
    platform: str | None = None
    test: bool = False
    python: str = sys.executable
    python_version: str | None = None
    catalogs: Sequence[Path] = ()
    store: Path = Path("~/.cache/gpufleet")


def make_plan(question: Question, progress: Callable[[str], None] = lambda message: None) -> dict[str, Any]:
    """The document that docs/porting.md describes. Raises StackError."""
    catalog = Catalog(question.catalogs)
    known = KnownPackages(catalog)
    store = question.store.expanduser().resolve()
    store.mkdir(parents=True, exist_ok=True)
    indexes = Indexes(question.index, question.public_indexes, store, progress)
    with tempfile.TemporaryDirectory(prefix="port-", dir=store) as scratch:
        resolver = Resolver(indexes, Path(scratch), question.python, question.python_version)
        judge = Judge(indexes, resolver, known, _ACCELERATORS[question.platform])
        graph = Graph(judge, question.target, question.also, progress)
    packages = graph.in_order()
    document = {
        "ok": True,
        "root": graph.root.pin,
        "packages": [_describe(package) for package in packages],
        "variables": _variables(graph.root, packages, indexes, question),
        "notes": _notes(packages, indexes),
    }
    return redact(document)


def _describe(package: Package) -> dict[str, Any]:
    return {
        "id": package.pin,
        "name": package.name,
        "version": package.version,
        "status": package.verdict.status.value,
        "reason": package.verdict.reason,
        "on_index": package.verdict.on_index,
        "needs": sorted(each.pin for each in package.needs),
        "build_needs": sorted(each.pin for each in package.build_needs),
        "notes": package.verdict.notes,
    }


def _variables(root: Package, packages: list[Package], indexes: Indexes, question: Question) -> dict[str, Any]:
    name_public = bool(question.public_indexes)
    addresses = [without_credentials(url) for url in [*(indexes.public if name_public else ()), indexes.private]]
    used = _by_name(packages, root)
    # The pins keep pip from taking a newer public build in place of the vendor's.
    pins = [each.pin for each in used if each.verdict.status == Status.ON_INDEX]
    wheels = [_wheel(each, question.test) for each in used if each.verdict.status == Status.REBUILD]
    if root.verdict.status == Status.USABLE:
        wheels += [{"name": root.name, **root.verdict.source}] if root.verdict.source else []
        pins += [] if root.verdict.source else [root.pin]
    variables = {
        "gpufleet_indexes": {"url": addresses[0], "extra": addresses[1:]} if name_public else {"extra": addresses},
        "gpufleet_pip": pins,
        "gpufleet_wheels": wheels,
    }
    return {name: value for name, value in variables.items() if value or name == "gpufleet_wheels"}


def _by_name(packages: list[Package], root: Package) -> list[Package]:
    """One environment holds one version of each: that of run time, if a build asks for another."""
    chosen = {package.name: package for package in packages}
    reached = [root]
    for package in reached:
        chosen[package.name] = package
        reached += [each for each in package.needs if each not in reached]
    return [package for package in packages if chosen[package.name] is package]


def _wheel(package: Package, test: bool) -> dict[str, Any]:
    verdict = package.verdict
    entry: dict[str, Any] = {"name": package.name, **verdict.source}
    against = sorted(each.name for each in package.build_needs if each.verdict.status != Status.USABLE)
    others = [line for line in verdict.build_requirements if canonicalize_name(Requirement(line).name) not in against]
    if against:
        entry["against"] = against
    if others and (against or "git" in verdict.source):
        entry["requirements"] = others
    checks = {"device_code": verdict.compiled, "tests": test and {"allow_failures": True}}
    asked = {name: value for name, value in checks.items() if value}
    return {**entry, "checks": asked} if asked else entry


def _notes(packages: list[Package], indexes: Indexes) -> list[str]:
    notes = []
    if not any(indexes.private_files(package.name) for package in packages):
        notes.append(
            f"{indexes.private} lists none of these packages. If that is wrong, check that it ends in /simple."
        )
    if "@" in urlsplit(indexes.private).netloc:
        notes.append("gpufleet_indexes lacks the index's credentials. Add them from a vault.")
    for package in packages:
        if package.verdict.status == Status.ON_INDEX and not Version(package.version or "0").local:
            notes.append(
                f"{package.pin} has no version label, so pip may take the public one. Use the private index alone."
            )
    return notes
