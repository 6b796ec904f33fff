"""Which version of a project is to be built, and the recipe as it is for that version."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Mapping, Sequence

from ...module_utils._base.options import Args
from ...module_utils._base.versions import fields
from ...module_utils._build.git import COMMIT

with contextlib.suppress(ImportError):  # ansible-core brings it, but not into its sanity test of imports.
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

_MERGED = ("env", "checks", "depends", "downloads", "tools")
_APPENDED = ("refuse", "needs", "requirements", "requirement_files", "against", "cmake_args", "patches", "packages")
_IN_A_NAME = re.compile(r"(?<![\d.])\d+(?:\.\d+)+")


def is_range(text: object) -> bool:
    try:
        return isinstance(text, str) and bool(len(SpecifierSet(text)))
    except InvalidSpecifier:
        return False


def holds(versions: str, version: str) -> bool:
    """A preview or a vendor's build counts as the release that it is named after, and a bound of 3.11 as all 3.11.x."""
    numbers = fields(version)
    return bool(numbers) and all(
        ".".join(map(str, numbers[: len(fields(bound.version))])) in bound for bound in SpecifierSet(versions)
    )


def named_version(layers: Sequence[Args]) -> str | None:
    """What those who use a recipe say of the version. Empty if they name a source that does not tell it."""
    declared = next((each["version"] for each in reversed(layers) if each.get("version")), None)
    if declared:
        return declared
    for options in reversed(layers):
        name = options.get("ref") or next(filter(None, map(options.get, ("sdist", "src", "path"))), None)
        if name and "{version}" not in name:
            found = None if COMMIT.fullmatch(name) else _IN_A_NAME.search(os.path.basename(name.rstrip("/")))
            return found.group() if found else ""
    return None


def for_version(document: Args, version: str) -> Args:
    """With each entry of `by_version` that holds laid over it."""
    result = {key: value for key, value in document.items() if key != "by_version"}
    for entry in (each for each in document.get("by_version", ()) if holds(each["versions"], version)):
        for key, value in entry.items():
            earlier = result.get(key)
            if key in _MERGED and isinstance(earlier, Mapping) and isinstance(value, Mapping):
                result[key] = {name: item for name, item in {**earlier, **value}.items() if item is not None}
            elif key in _APPENDED and earlier and value:
                result[key] = [*_listed(earlier), *_listed(value)]
            elif key != "versions":
                result[key] = value
    return result


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
