"""The versions that other hosts have got for the same requirements, so that a new host gets them too."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypedDict, TypeVar

from ...module_utils._base.files import locked, read_document, write_text
from ...module_utils._base.redact import redact_text
from ...module_utils._base.versions import series
from ...module_utils._facts.distributions import name_of

FORMAT = 1
_REMEMBERED = 50

_Set = TypeVar("_Set", bound="Asked")


class Asked(TypedDict):
    asked: list[str]


class _Remembered(Asked):
    versions: dict[str, str]


def remember(folder: Path, python: str, machine: str, requirements: Iterable[str], versions: Mapping[str, str]) -> None:
    """The store is a cache, so one that cannot be written is no failure."""
    path, own = (
        _path(folder, python, machine),
        _Remembered(asked=sorted(map(redact_text, requirements)), versions=dict(versions)),
    )
    with contextlib.suppress(OSError), locked(path.with_suffix(".lock")):
        known = _read(path)
        if own not in known[:1]:
            sets = [own, *(each for each in known if each["asked"] != own["asked"])][:_REMEMBERED]
            write_text(path, json.dumps({"format": FORMAT, "sets": sets}) + "\n", durable=False)


def recall(folder: Path, python: str, machine: str, requirements: Iterable[str]) -> dict[str, str]:
    found = nearest(_read(_path(folder, python, machine)), requirements)
    return found["versions"] if found else {}


def nearest(sets: Iterable[_Set], requirements: Iterable[str]) -> _Set | None:
    """The first of those that were asked for most alike, if any names one of the same packages."""
    texts = set(map(redact_text, requirements))
    names = set(map(name_of, texts))

    def likeness(each: _Set) -> tuple[int, int, int]:
        return (
            len(texts.intersection(each["asked"])),
            len(names.intersection(map(name_of, each["asked"]))),
            -len(each["asked"]),
        )

    return max((each for each in sets if likeness(each)[1]), key=likeness, default=None)


def _path(folder: Path, python: str, machine: str) -> Path:
    return folder / "versions" / f"python{series(python)}-{machine}.json"


def _read(path: Path) -> list[_Remembered]:
    return list((read_document(path, FORMAT) or {}).get("sets", ()))
