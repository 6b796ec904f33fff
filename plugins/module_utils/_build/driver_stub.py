"""A libcuda to link against on a host with no driver. NVIDIA's toolkits have one, but its pip packages do not."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Mapping

from .._base.files import locked, read_text, sha256_data
from .._base.process import query


def folder(header: str, cache: Path, env: Mapping[str, str]) -> Path | None:
    """Holds a `libcuda.so` with each function that `header` names, all empty. At run time the driver's is used."""
    text = read_text(header) or ""
    names = set(re.findall(r"\bcu[A-Z]\w+", text))
    per_thread = re.findall(r"__CUDA_API_(PTDS|PTSZ)\((cu\w+)\)", text)
    names.update(f"{name}_{suffix.lower()}" for suffix, name in per_thread)
    if not names:
        return None
    place = cache / sha256_data([os.uname().machine, sorted(names)])[:12]
    with locked(place.with_suffix(".lock")):
        if not (place / "libcuda.so").exists():
            place.mkdir(exist_ok=True)
            (place / "stub.c").write_text("".join(f"void {name}(void) {{}}\n" for name in sorted(names)))
            command = ["cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", f"{place}/stub.c", "-o", f"{place}/stub"]
            if query(command, env, timeout=300).status:
                return None  # A build that needs it, or a compiler, will say so.
            os.rename(place / "stub", place / "libcuda.so")
    return place
