"""Finds and reads a catalog's files, as editors and spreadsheets save them."""

from __future__ import annotations

import csv
from pathlib import Path

import yaml

from ...module_utils._base.errors import StackError

BUILT_IN = Path(__file__).resolve().parents[3] / "catalog"
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def yaml_files(folder: Path, pattern: str) -> list[Path]:
    """Either ending counts. Hidden files do not: editors and macOS leave theirs beside the real ones."""
    paths = (path for ending in ("yml", "yaml") for path in folder.glob(f"{pattern}.{ending}"))
    return sorted(path for path in paths if not path.name.startswith(".") and path.is_file())


def read_yaml(path: Path) -> object:
    try:
        return yaml.load(path.read_bytes(), _LOADER)
    except yaml.reader.ReaderError as error:
        raise _not_utf8(path, error.reason) from None
    except yaml.YAMLError as error:
        raise StackError("bad-catalog", f"{path} is not YAML: {' '.join(str(error).split())}.", "Correct it.") from None


def read_csv(path: Path) -> tuple[list[str], list[dict[str, str]]]:
    """The columns and the rows, without comments and empty rows. Commas, semicolons or tabs separate the cells."""
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_utf8(path, error.reason) from None
    lines = [line for line in text.splitlines() if line.lstrip(' \t,;"')[:1] not in ("", "#")]
    first_line = lines[0] if lines else ""
    delimiter = max(",;\t", key=first_line.count)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    header = [cell.strip().lower() for cell in next(reader, [])]
    rows = [{name: cell.strip() for name, cell in zip(header, cells, strict=False) if name} for cells in reader]
    return list(filter(None, header)), rows


def _not_utf8(path: Path, reason: str) -> StackError:
    return StackError("bad-catalog", f"{path} is not UTF-8: {reason}.", "Save it as UTF-8.")
