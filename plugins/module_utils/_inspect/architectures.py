"""The platform and the order of GPU architectures."""

from __future__ import annotations

import re
from typing import Iterable


def platform_of(arch: str) -> str:
    if arch.startswith(("gfx", "amdgcn")):
        return "rocm"
    return "ppu" if arch == "ppu" else "cuda"


def in_order(archs: Iterable[str]) -> list[str]:
    """SASS first, and oldest first: sm_90 before sm_100, gfx90a before gfx1030."""

    def key(arch: str) -> tuple[bool, str, int, str]:
        kind, number = re.findall(r"([a-z]*)_?(\d[0-9a-f]*|)", arch)[0]
        return kind != "sm", kind, len(number if kind == "gfx" else number.rstrip("af")), arch

    return sorted(archs, key=key)
