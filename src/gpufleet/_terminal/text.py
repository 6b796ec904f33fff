"""Text for terminals: safe to print, coloured where that is wanted, and in columns."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

import click

_COLOURS = {
    "ok": "green",
    "passed": "green",
    "changed": "yellow",
    "skipped": "yellow",
    "failed": "red",
    "unreachable": "red",
}


def printable(text: object) -> str:
    """Text from a host may hold terminal escapes. They are shown, and not obeyed."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in " ".join(str(text).splitlines()))


def styled(text: object, status: str | None = None, bold: bool = False) -> str:
    """`click.echo` drops the colour again where the stream is not a terminal."""
    if os.environ.get("NO_COLOR") or not (status or bold):
        return printable(text)
    return click.style(printable(text), fg=_COLOURS.get(status or ""), bold=bold or None)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def columns(rows: Iterable[Sequence[str]], indent: str = "") -> list[str]:
    """Rows of cells that are printable already. A column that is empty throughout takes no room."""
    rows = list(rows)
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True) if width]
        lines.append(indent + "  ".join(cells).rstrip())
    return lines


def _width(cell: str) -> int:
    from rich.cells import cell_len  # Here, so that --help does not wait for it.

    return cell_len(click.unstyle(cell))
