"""Finds Git LFS pointers that stand in for files which a build needs. The linker would find them only hours later."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Iterable

from .._base.errors import StackError

_POINTER = re.compile(rb"version https://git-lfs\.\S+\r?\noid sha256:")
_POINTER_SIZES = range(100, 1024)
_NOT_BUILT = re.compile(r"(^|/)(docs?|examples?|tests?|testdata)/|\.(gif|jpe?g|mp4|pdf|png|svg|wav)$", re.IGNORECASE)
_SHOWN = 3


def require_fetched(source: Path, files: Iterable[str]) -> None:
    pointers = [name for name in files if _is_pointer(os.path.join(source, name)) and not _NOT_BUILT.search(name)]
    if pointers:
        more = f", and {len(pointers) - _SHOWN} more" if len(pointers) > _SHOWN else ""
        raise StackError(
            "git-lfs-pointer",
            f"The source has a Git LFS pointer in place of {', '.join(pointers[:_SHOWN])}{more}.",
            "Run git lfs pull in the checkout. If the build needs none of them, set lfs: false in a recipe.",
        )


def _is_pointer(path: str) -> bool:
    if os.path.islink(path) or os.path.getsize(path) not in _POINTER_SIZES:
        return False
    with open(path, "rb") as stream:
        return bool(_POINTER.match(stream.read()))
