"""Reads a version or a commit that a project pins in a file of its source."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Mapping

from .._base.files import read_text


def read_value(source: Path, place: Mapping[str, str]) -> str | None:
    """The one word in `file`, or under its JSON `key`."""
    text = read_text(source / place["file"])
    if text and place.get("key"):
        try:
            text = str(json.loads(text)[place["key"]])
        except (ValueError, KeyError, TypeError):
            return None
    words = (text or "").split()
    return words[0] if len(words) == 1 and not words[0].startswith("-") else None
