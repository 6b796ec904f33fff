"""The catalog: releases, presets, recipes and known failures. Users' folders add to ours, and win."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import StackError
from .catalog_files import BUILT_IN, read_csv, read_yaml, yaml_files
from .inputs import did_you_mean


class Catalog:
    """Reads a file only when it is asked for, since every host's plan is made in a process of its own."""

    def __init__(self, user_folders: Iterable[Path] = ()) -> None:
        self.folders = [BUILT_IN, *user_folders]

    def table(self, name: str, *key: str) -> list[dict[str, str]]:
        """The rows of `<name>.csv`. A later folder's row replaces one with the same values in the `key` columns."""
        rows: dict[tuple[str, ...], dict[str, str]] = {}
        columns: list[str] = []
        for path in filter(Path.is_file, (folder / f"{name}.csv" for folder in self.folders)):
            header, own_rows = read_csv(path)
            columns = columns or header
            if not set(key) <= set(header) <= set(columns):
                faults = [f"lacks the column {column}" for column in key if column not in header]
                faults += [f"has the unknown column {column}" for column in header if column not in columns]
                known = ", ".join(dict.fromkeys([*key, *(columns if rows else ())]))
                raise StackError("bad-catalog", f"{path} {faults[0]}.", f"Its first row names columns from: {known}.")
            for row in map(_tidied, own_rows):
                identity = tuple(row.get(column, "") for column in key)
                rows[identity] = {**rows.get(identity, dict.fromkeys(columns, "")), **row}
        return list(rows.values())

    def document(self, name: str) -> dict[str, Any]:
        """`<name>.yml`. A later folder's top-level keys replace earlier ones."""
        return {key: value for path in self._yaml_files(name) for key, value in load_yaml(path).items()}

    def entry(self, kind: str, name: str) -> Path:
        """The file of one preset or recipe."""
        entries = self.entries(kind)
        if name.lower() not in entries:
            raise StackError(f"unknown-{kind}", f"There is no {kind} {name}.", did_you_mean(name, entries))
        return entries[name.lower()]

    def entries(self, kind: str) -> dict[str, Path]:
        return {path.stem.lower(): path for path in self._yaml_files(f"{kind}s/*")}

    def _yaml_files(self, pattern: str) -> list[Path]:
        return [path for folder in self.folders for path in yaml_files(folder, pattern)]


def load_yaml(path: Path) -> dict[str, Any]:
    document = read_yaml(path)
    if not isinstance(document, dict):
        raise StackError("bad-catalog", f"{path} does not hold a mapping.", "Correct it.")
    return document


def _tidied(row: dict[str, str]) -> dict[str, str]:
    """Versions and checksums may be written as in an inventory."""
    prefixes = {"version": "v", "sha256": "sha256:"}
    return row | {
        name: row[name].lower().removeprefix(prefix).strip() for name, prefix in prefixes.items() if name in row
    }
