"""Reads what `nvcc --version` prints."""

from __future__ import annotations

import re


def nvcc_version(output: str) -> str | None:
    """The compiler's own version, such as 12.6.85 in CUDA 12.6.3."""
    match = re.search(r"release [\d.]+, V(\d+\.\d+\.\d+)", output)
    return match.group(1) if match else None
