"""Reads TOML. Python before 3.11 gets the library for that along with uv."""

from __future__ import annotations

import sys
from pathlib import Path

from ...module_utils._base.errors import StackError
from ...module_utils._base.options import Args


def read(path: Path) -> Args:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise StackError("bad-value", f"{path} is not valid TOML: {error}.", "Correct it.") from None
