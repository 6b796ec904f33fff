"""The names of Python packages."""

from __future__ import annotations

import re


def normal_name(name: str) -> str:
    """A package's name as PEP 503 spells it."""
    return re.sub(r"[-_.]+", "-", name.strip()).lower()
