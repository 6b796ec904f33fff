"""What the catalog offers, for `gpufleet list` and `gpufleet init`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ._collection import Catalog, Problems, StackError, fields, load_yaml
from .results import InputError, Problem

# These tables are named for what they hold, and their folder for the product.
_GENERIC_TABLES = ("releases", "runfiles")


@contextlib.contextmanager
def opened(folders: Sequence[Path] = ()) -> Iterator[Catalog]:
    try:
        yield Catalog(folders)
    except (StackError, Problems) as failure:
        errors = failure.errors if isinstance(failure, Problems) else [failure]
        raise InputError(*(Problem(**error.to_dict()) for error in errors)) from None


def entries(catalog: Catalog, kind: str) -> list[dict[str, Any]]:
    documents = {name: load_yaml(path) for name, path in sorted(catalog.entries(kind).items())}
    return [{"name": name, "description": str(each.get("description", "")).strip()} for name, each in documents.items()]


def versions(catalog: Catalog) -> dict[str, list[str]]:
    tables = {path.relative_to(folder).with_suffix("") for folder in catalog.folders for path in folder.glob("*/*.csv")}
    found: dict[str, set[str]] = {}
    for table in tables:
        with contextlib.suppress(StackError):  # A table with no column of versions.
            product = table.parent.name if table.name in _GENERIC_TABLES else table.name
            rows = catalog.table(table.as_posix(), "version")
            found.setdefault(product, set()).update(row["version"] for row in rows)
    return {product: sorted(numbers, key=fields) for product, numbers in sorted(found.items())}
