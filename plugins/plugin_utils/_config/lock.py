"""The lock: one file with the exact versions, checksums, commits and Python packages of a stack."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

import yaml

from ...module_utils._base.errors import StackError
from ...module_utils._base.versions import fields, series

FORMAT = 1
_HEADING = "# Written by `gpufleet lock`. Review it, keep it with the inventory, and name it in gpufleet_lock.\n"


class LockedComponent(TypedDict):
    name: str
    declared: str
    """The version as the inventory has it."""
    machine: str
    version: str
    files: dict[str, str]
    """The hash of each download, by the name of its file."""


class LockedSource(TypedDict):
    source: str
    pin: str
    """A commit, or the hash of an sdist or an archive."""


class LockedPackage(TypedDict, total=False):
    version: str
    file: str
    sha256: str
    """Absent for one that comes from git, or that only the hosts have."""


class PackageSet(TypedDict):
    """The Python packages of one environment, or of one toolkit that comes from wheels, for one kind of host."""

    python: str
    machine: str
    glibc: str
    declaration: str
    """A hash of what an environment's hosts declare. Empty for a toolkit."""
    asked: list[str]
    packages: dict[str, LockedPackage]


@dataclass
class Lock:
    name: str = ""
    components: list[LockedComponent] = field(default_factory=list)
    sources: list[LockedSource] = field(default_factory=list)
    python: list[PackageSet] = field(default_factory=list)
    is_binding: bool = True
    """False while a new lock is made from it: then it holds only where it fits."""

    @classmethod
    def read(cls, path: Path) -> Lock:
        if not path.is_file():
            raise StackError("bad-lock", f"gpufleet_lock: there is no {path}.", "Write it with gpufleet lock.")
        try:
            document = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
            if document["format"] > FORMAT:
                message = f"{path} has format {document['format']}, and this gpufleet reads up to {FORMAT}."
                raise StackError("newer-format", message, "Upgrade gpufleet on the controller.")
            lock = cls(path.name, document["components"], document["sources"], document["python"])
            lock._require_whole()
        except (yaml.YAMLError, LookupError, TypeError, AttributeError) as error:
            message = f"{path} is not a lock of gpufleet: {type(error).__name__}: {' '.join(str(error).split())[:200]}."
            raise StackError(
                "bad-lock",
                message,
                "Restore it, or delete it and run gpufleet lock. A pylock.toml goes into gpufleet_pip.",
            ) from None
        return lock

    def text(self) -> str:
        parts: dict[str, Sequence[object]] = {
            "components": self.components,
            "sources": self.sources,
            "python": self.python,
        }
        # Through JSON, which leaves no two entries alike and no object shared.
        plain = {
            name: [json.loads(text) for text in sorted({json.dumps(each) for each in entries})]
            for name, entries in parts.items()
        }
        return _HEADING + yaml.safe_dump({"format": FORMAT, **plain}, sort_keys=False, width=200)

    def pin_of(self, source: str) -> str | None:
        return next((each["pin"] for each in self.sources if each["source"] == source), None)

    def package_sets(self, python: str, machine: str, glibc: str) -> list[PackageSet]:
        """Those that such a host can install, the one for the newest C library first."""
        alike = (each for each in self.python if (each["python"], each["machine"]) == (series(python), machine))
        return sorted(
            (each for each in alike if fields(each["glibc"]) <= fields(glibc)),
            key=lambda each: fields(each["glibc"]),
            reverse=True,
        )

    def _require_whole(self) -> None:
        texts: list[object] = [
            text
            for each in self.components
            for text in (each["name"], each["declared"], each["machine"], each["version"])
        ]
        texts += [text for each in self.components for text in each["files"].values()]
        texts += [text for each in self.sources for text in (each["source"], each["pin"])]
        for each in self.python:
            texts += [each["python"], each["machine"], each["glibc"], *each["asked"]]
            texts += [
                text
                for package in each["packages"].values()
                for text in (package["version"], package.get("sha256", ""))
            ]
        for text in (each for each in texts if not isinstance(each, str)):
            raise TypeError(f"{text} has to be quoted")
