"""Finished builds, as in a store or a wheelhouse: `<folder>/<key>/` has one file and its provenance."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, TypedDict, cast

from .._base.files import link_or_copy, read_document, sha256_file, write_text

FORMAT = 1
_PROVENANCE = "provenance.json"


class Provenance(TypedDict, total=False):
    format: int
    key: str
    name: str
    kind: str
    file: str
    sha256: str
    source: str
    pins: dict[str, str]
    gpu_targets: list[str]
    inputs: dict[str, object]
    likeness: str | None
    """The plan's estimate of the key."""
    built_on: str
    built_at: str
    log: str | None
    warnings: list[str]
    seconds: float
    jobs: int
    distribution: str
    version: str
    requires_python: str | None
    programs: list[str]
    cautions: list[str]
    sass: list[str]
    ptx: list[str]
    gfx: list[str]
    needed_gpu_libs: list[str]


@dataclass
class Product:
    file: Path
    provenance: Provenance
    built: bool = False
    """Whether this call compiled it."""

    @property
    def key(self) -> str:
        return self.provenance["key"]

    @property
    def sha256(self) -> str:
        return self.provenance["sha256"]


class BuildCache:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def peek(self, key: str) -> Product | None:
        """The product, unchecked."""
        provenance = read_document(self.folder / key / _PROVENANCE, FORMAT)
        if not provenance or provenance.get("key") != key or not {"file", "sha256", "name"} <= provenance.keys():
            return None
        file = self.folder / key / Path(provenance["file"]).name
        return Product(file, cast(Provenance, provenance)) if file.is_file() else None

    def find(self, key: str) -> Product | None:
        """The product, if it is still intact."""
        product = self.peek(key)
        return product if product and sha256_file(product.file) == product.sha256 else None

    def add(self, file: Path, provenance: Provenance) -> Product:
        """The provenance is written last, so a build is either whole or not there."""
        document: Provenance = {**provenance, "format": FORMAT}
        path = self.folder / document["key"] / Path(document["file"]).name
        if not (path.exists() and path.samefile(file)):
            link_or_copy(file, path)
        write_text(path.with_name(_PROVENANCE), json.dumps(document, indent=1, sort_keys=True) + "\n")
        return Product(path, document)

    def products(self) -> Iterator[Product]:
        """Unchecked, in the order in which they were last added."""
        for path in sorted(self.folder.glob(f"*/{_PROVENANCE}"), key=lambda path: path.stat().st_mtime_ns):
            product = self.peek(path.parent.name)
            if product:
                yield product
