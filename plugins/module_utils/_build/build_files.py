"""What a project's build files show of its habits. Nothing in them is run."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterable

from .._base.files import read_text

PATTERNS = ("*.py", "*.toml", "*.sh", "Makefile", "CMakeLists.txt", "*/CMakeLists.txt", "cmake/*.cmake")
USES_TORCH = r"torch\.utils\.cpp_extension|from torch\.utils import cpp_extension|find_package\( *Torch"
_CHOOSES_TARGETS = re.compile(
    r"CUDAARCHS|CUDA_ARCH|cpp_extension|gencode|generate-code|-arch[= \"']|gpu-architecture"
    r"|(?i:(?:project|enable_language)\s*\()[^)]*\bCUDA\b"
)
_NAMES_TARGETS = re.compile(r"gencode|generate-code|-arch[= \"']|gpu-architecture")
_SWITCH = r"""["'](\w*{name})["'](?:[^\n]*?[!=]= *["'](TRUE|True|true|ON|YES|yes)["'])?"""
_NOT_THE_PRODUCT = re.compile(r"(^|/)(examples?|tests?|docs?|benchmarks?|third_party)/")


class BuildFiles:
    def __init__(self, *folders: Path) -> None:
        paths = {path for folder in folders for pattern in PATTERNS for path in folder.glob(pattern)}
        self._text = "\n".join(read_text(path) or "" for path in sorted(paths) if path.is_file())

    @property
    def uses_torch(self) -> bool:
        return bool(re.search(USES_TORCH, self._text))

    @property
    def names_targets(self) -> bool:
        """Whether it gives nvcc architectures itself."""
        return bool(_NAMES_TARGETS.search(self._text))

    def chooses_targets(self, *more: str) -> bool:
        """Whether it, its build system or any of the texts `more` gives nvcc architectures."""
        return any(map(_CHOOSES_TARGETS.search, (self._text, *more)))

    def switches(self, ending: str) -> dict[str, str]:
        """The variables that it reads whose names end so, each with the value that turns it on."""
        found: dict[str, str] = {}
        for name, value in re.findall(_SWITCH.format(name=ending), self._text):
            found[name] = value or found.get(name, "1")
        return found


def gpu_sources(names: Iterable[str]) -> list[str]:
    return [name for name in names if name.endswith((".cu", ".hip")) and not _NOT_THE_PRODUCT.search(name)]
