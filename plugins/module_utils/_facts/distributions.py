"""What is installed in a Python environment, read from its site-packages."""

from __future__ import annotations

import csv
import os
import re
from pathlib import Path
from typing import NamedTuple

from .._base.files import read_text


class Distribution(NamedTuple):
    name: str
    version: str
    folder: Path
    """Its `.dist-info`."""

    def files(self, existing: bool = True) -> list[str]:
        """Relative to site-packages."""
        return [
            name for name in listed_files(self.folder) if not existing or os.path.lexists(self.folder.parent / name)
        ]

    def modules(self) -> list[str]:
        """What it is imported as: the module of its own name, else its only one, else nothing."""
        matches = (
            re.fullmatch(r"([A-Za-z]\w*)(?:/__init__\.py|\.py|(?:\.[\w-]+)?\.so)", name) for name in self.files()
        )
        modules = sorted({match[1] for match in matches if match})
        own = [module for module in modules if name_of(module) == self.name]
        return own or (modules if len(modules) == 1 else [])


def listed_files(folder: Path) -> list[str]:
    """What the RECORD in a `.dist-info` lists, without bytecode."""
    rows = csv.reader((read_text(folder / "RECORD") or "").splitlines())
    return [row[0] for row in rows if row and not row[0].endswith(".pyc")]


def name_of(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def installed(site_packages: str) -> dict[str, Distribution]:
    found = {}
    for folder in Path(site_packages).glob("[!~]*.dist-info"):
        name, _unused, version = folder.stem.rpartition("-")
        found[name_of(name)] = Distribution(name_of(name), version, folder)
    return found


def all_files(site_packages: Path, name: str) -> list[Path]:
    """Of an installed package, with its bytecode. conda and old pips install some with no list of files."""
    found: list[Path] = []
    for folder in site_packages.glob("*-info"):
        if name_of(re.split(r"-(?=\d)|\.(?:dist|egg)-info", folder.name)[0]) == name:
            listed = [Path(os.path.normpath(site_packages / file)) for file in listed_files(folder)]
            modules = [] if listed else (read_text(folder / "top_level.txt") or "").split()
            tops = [folder, *(site_packages / f"{module}{suffix}" for module in modules for suffix in ("", ".py"))]
            found += [*listed, *(path for top in tops for path in (top, *top.rglob("*")))]
    sources = {(path.parent, path.stem) for path in found if path.suffix == ".py"}
    for parent in {parent for parent, _unused in sources}:
        found += [each for each in parent.glob("__pycache__/*") if (parent, each.name.partition(".")[0]) in sources]
    return [path for path in dict.fromkeys(found) if path.is_symlink() or path.is_file()]
