"""The status as CSV: one row for each component of each host."""

from __future__ import annotations

import csv
import io

from .._matrix import Cell, Matrix
from .._terminal.text import printable
from ..results import Result

COLUMNS = ("host", "host_state", "component", "version", "state", "wanted", "odd", "checks", "detail", "problems")


def render(result: Result) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for row in Matrix(result).rows:
        host = row.host
        problems = " ".join(f"{problem.id}: {problem.message}" for problem in host.problems)
        present = {name: cell for name, cell in row.cells.items() if cell.state != "absent"}
        for name, cell in (present or {"": Cell()}).items():
            statuses = {check.status for check in host.checks if check.component == name}
            checks = next((each for each in ("failed", "skipped", "passed") if each in statuses), "")
            state, odd = (cell.state, "yes" if cell.odd else "no") if name else ("", "")
            values = (host.name, row.state, name, cell.version, state, cell.wanted, odd, checks, cell.detail, problems)
            writer.writerow(_as_text(value or "") for value in values)
    return text.getvalue()


def _as_text(value: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
