"""A build of PyTorch: which platform it is for, and whether a toolkit can compile extensions of it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

from .._base.files import read_text
from .._base.versions import series
from .platforms.description import Platform
from .platforms.kinds import KINDS

CPU = "cpu"
_STOCK_LABEL = re.compile(r"cu(?P<major>\d+)(?P<minor>\d)\b|rocm(?P<rocm>[\d.]*\d)")


@dataclass(frozen=True)
class TorchBuild:
    """Plain data, so `TorchBuild(**vars(build))` crosses between host and controller."""

    version: str
    kind: str
    """A kind of platform, or `cpu`."""
    release: str = ""
    """Of that platform, as exactly as it is known: 13.0.3, 13.0, 6.2, or a DTK's 24."""
    language_version: str = ""
    """Of CUDA or HIP, which only an installed build tells for every platform."""
    stock: bool = False
    """Whether it is one that PyTorch publishes. Any other may be a vendor's that does not say so."""

    def __str__(self) -> str:
        return f"torch {self.version}"

    @property
    def platform_title(self) -> str:
        return "the CPU alone" if self.kind == CPU else f"{KINDS[self.kind].title} {series(self.release)}".strip()

    @property
    def label(self) -> str:
        """Of the published build for its platform: `cu130`, `rocm6.2`."""
        return f"cu{series(self.release).replace('.', '')}" if self.kind == "cuda" else f"rocm{series(self.release)}"

    def is_for(self, platform: Platform) -> bool:
        unmarked = not self.stock and self.kind in ("cuda", "rocm") and KINDS[self.kind].language is platform.language
        return self.kind == platform.kind or unmarked

    def has_major_version_of(self, platform: Platform) -> bool:
        """True also where nothing tells."""
        if self.language_version and platform.language_version:
            return _major(self.language_version) == _major(platform.language_version)
        return not (self.release and self.kind == platform.kind) or _major(self.release) == _major(platform.version)


def labelled(version: str) -> TorchBuild | None:
    """By the local part of its version. None if that does not tell."""
    label = version.partition("+")[2].lower()
    stock = _STOCK_LABEL.match(label)
    for kind in KINDS:
        if any(mark in label for mark in KINDS[kind].vendor_labels):
            dtk = re.search(r"dtk(\d\d)", label)
            return TorchBuild(version, kind, dtk[1] if dtk else "")
    if stock and stock["rocm"]:
        return TorchBuild(version, "rocm", stock["rocm"], stock=True)
    if stock:
        return TorchBuild(version, "cuda", f"{stock['major']}.{stock['minor']}", stock=True)
    return TorchBuild(version, CPU, stock=True) if label.startswith(CPU) else None


def installed(package: str | None) -> TorchBuild | None:
    """The one in the folder `package`. Importing it would take seconds."""
    text = read_text(os.path.join(package, "version.py")) if package else None
    stated = dict(re.findall(r"""^(__version__|cuda|hip)\b[^=\n]*= *['"](.+)['"]""", text or "", re.MULTILINE))
    if not (package and "__version__" in stated):
        return None
    language = stated.get("cuda") or stated.get("hip")
    if not language:
        return TorchBuild(stated["__version__"], CPU)
    kind = "cuda" if "cuda" in stated else "rocm"
    build = labelled(stated["__version__"]) or TorchBuild(stated["__version__"], kind, series(language))
    pins = (
        re.fullmatch(r"cuda_toolkit-(\d+\.\d+\.\d+)[.\d]*\.dist-info", name) for name in os.listdir(f"{package}/..")
    )
    release = next((pin[1] for pin in pins if pin and series(pin[1]) == build.release), build.release)
    return TorchBuild(build.version, build.kind, release, language, build.stock)


def _major(version: str) -> str:
    return version.partition(".")[0]
