"""Finished builds by key: `<folder>/<key>/` has one file and its provenance. Stores and wheelhouses are shelves."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Mapping

from .._base.files import link_or_copy, read_document, sha256_file, write_text

FORMAT = 1
_PROVENANCE = "provenance.json"


@dataclass
class Product:
    file: Path
    provenance: dict[str, Any]
    built: bool = False
    """Whether this call compiled it."""

    @property
    def key(self) -> str:
        return str(self.provenance["key"])

    @property
    def sha256(self) -> str:
        return str(self.provenance["sha256"])


class Shelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def peek(self, key: str) -> Product | None:
        """The product, unchecked."""
        provenance = read_document(self.folder / key / _PROVENANCE, FORMAT)
        if not provenance or provenance.get("key") != key or not {"file", "sha256", "name"} <= provenance.keys():
            return None
        file = self.folder / key / Path(provenance["file"]).name
        return Product(file, provenance) if file.is_file() else None

    def find(self, key: str) -> Product | None:
        """The product, if it is still intact."""
        product = self.peek(key)
        return product if product and sha256_file(product.file) == product.sha256 else None

    def add(self, file: Path, provenance: Mapping[str, Any]) -> Product:
        """The provenance is written last, so a build is either whole or not there."""
        document = {**provenance, "format": FORMAT}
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
