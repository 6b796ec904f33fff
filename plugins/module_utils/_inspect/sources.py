"""What the text of a package shows: its metadata, README, source languages and ctypes loads."""

from __future__ import annotations

import email.parser
import posixpath
import re
from collections import Counter

from . import libraries
from .content import Content

_MAX_TEXT_BYTES = 1 << 20
_CUDA_SUFFIXES = (".cu", ".cuh")
_SOURCE_SUFFIXES = frozenset(
    (*_CUDA_SUFFIXES, ".hip", ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".py", ".pyx", ".rs", ".go", ".f90")
)
_WHEEL_METADATA = re.compile(r"[^/]+\.dist-info/METADATA")
_SDIST_METADATA = re.compile(r"([^/]+/)?PKG-INFO")
_README = re.compile(r"([^/]+/)?README(\.\w+)?", re.IGNORECASE)
_GPU_WORDS = ("CUDA", "cuDNN", "NVIDIA", "nvcc", "TensorRT", "ROCm", "hipcc")
_GPU_PROJECT = re.compile(
    r"(nvidia|cuda|cupy|rocm|tensorrt)([-_.][\w.-]+)?|pycuda|triton|[\w.-]+[-_](cu|cuda|rocm)\d+x?", re.IGNORECASE
)


class Sources:
    def __init__(self) -> None:
        self.name: str | None = None
        self.version: str | None = None
        self.gpu_requirements: list[str] = []
        self.readme_words: set[str] = set()
        self.files: Counter[str] = Counter()
        self.python_loads: dict[str, str] = {}
        self._bytes: Counter[str] = Counter()

    @property
    def cuda_share(self) -> float:
        """CUDA's part of the source, by size."""
        return sum(self._bytes[suffix] for suffix in _CUDA_SUFFIXES) / (sum(self._bytes.values()) or 1)

    def add(self, path: str, content: Content) -> None:
        suffix = posixpath.splitext(path)[1].lower()
        if suffix in _SOURCE_SUFFIXES:
            self.files[suffix] += 1
            self._bytes[suffix] += content.size
            if suffix == ".py":
                self._add_python(path, content.head(_MAX_TEXT_BYTES))
        elif _WHEEL_METADATA.fullmatch(path) or (_SDIST_METADATA.fullmatch(path) and self.name is None):
            self._add_metadata(content.head(_MAX_TEXT_BYTES).decode("utf-8", "replace"))
        elif _README.fullmatch(path):
            self._add_readme(content.head(_MAX_TEXT_BYTES).decode("utf-8", "replace"))

    def add_wheel_name(self, file_name: str) -> None:
        """pip goes by the file's name, and a vendor may label a wheel by renaming it."""
        parts = file_name.split("-")
        if len(parts) >= 5:
            self.name, self.version = self.name or parts[0], parts[1]

    def _add_python(self, path: str, code: bytes) -> None:
        if b"ctypes" in code or b"dlopen" in code:
            for name in libraries.names_in(code, b"\"'"):
                self.python_loads.setdefault(name, path)

    def _add_metadata(self, text: str) -> None:
        metadata = email.parser.HeaderParser().parsestr(text)
        self.name, self.version = metadata["Name"], metadata["Version"]
        required = (line for line in metadata.get_all("Requires-Dist", []) if not re.search(r";.*\bextra\b", line))
        names = {re.split(r"[^\w.-]", line.strip(), maxsplit=1)[0] for line in required}
        self.gpu_requirements = sorted(name for name in names if _GPU_PROJECT.fullmatch(name))
        self._add_readme(f"{metadata['Summary']} {metadata['Description']} {metadata.get_payload()}")

    def _add_readme(self, text: str) -> None:
        self.readme_words.update(word for word in _GPU_WORDS if re.search(rf"\b{word}\b", text, re.IGNORECASE))
