"""Dotted version numbers, compared field by field."""

from __future__ import annotations

import re
from typing import Iterable


def fields(version: str) -> tuple[int, ...]:
    """The leading numeric fields: `560.35.05-1` gives (560, 35, 5)."""
    match = re.match(r"\d+(?:\.\d+)*", version)
    return tuple(int(field) for field in match.group().split(".")) if match else ()


def satisfies(version: str, loose: str) -> bool:
    """Whether `version` is `loose` or one of its releases: 12.6.3 satisfies 12.6, and 12.60.1 does not."""
    wanted = fields(loose)
    return bool(wanted) and fields(version)[: len(wanted)] == wanted


def newest(versions: Iterable[str]) -> str | None:
    return max(versions, key=fields, default=None)


def series(version: str) -> str:
    """Major and minor: 12.6.3 gives 12.6."""
    return ".".join(str(field) for field in fields(version)[:2])
