"""The shape of what actions return: changes, diffs, and failures with their diagnosis."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils._base.errors import StackError
from .._config.catalog import Catalog
from .._diagnosis.known_failures import KnownFailures


def diff(changes: Sequence[Mapping[str, Any]]) -> list[dict[str, str]]:
    return [
        {
            "before_header": change["component"],
            "after_header": change["component"],
            "before": f"{change['from'] or 'absent'}\n" + (f"{change['reason']}\n" if change["reason"] else ""),
            "after": f"{change['to'] or 'absent'}\n",
        }
        if change["component"] != "environment"
        else {"prepared": f"environment: {change['reason']}"}
        for change in changes
    ]


def failure(
    errors: Sequence[StackError],
    catalog: Catalog,
    facts: Mapping[str, Any] | None,
    log: str | None = None,
    excerpt: str = "",
) -> dict[str, Any]:
    try:
        known = KnownFailures.load(catalog.folders)
    except ValueError as error:  # A user's broken entry must not hide the failure itself.
        known, errors = KnownFailures.load(Catalog().folders), [*errors, StackError("bad-catalog", str(error))]
    causes: list[Mapping[str, Any]] = [
        {"id": error.id, "evidence": error.message, "remedy": error.remedy or known.remedy(error.id, facts)}
        for error in errors
        if known.remedy(error.id, facts)
    ]
    from_log, first_error = (
        known.diagnose(io.BytesIO(excerpt.encode("utf-8", "replace")), facts) if excerpt else ([], None)
    )
    causes += [cause for cause in from_log if all(cause["id"] != each["id"] for each in causes)]
    # A command that failed says nothing of why. Its diagnosis does.
    problems = [error if error.remedy else _explained(error, causes, first_error) for error in errors]
    lines = [str(problem) for problem in problems] + ([f"The log is {log}."] if log else [])
    return {
        "failed": True,
        "msg": "\n".join(lines),
        "problems": [problem.to_dict() for problem in problems],
        "diagnosis": causes,
        "log": log,
    }


def _explained(error: StackError, causes: Sequence[Mapping[str, Any]], first_error: str | None) -> StackError:
    if causes:
        return StackError(causes[0]["id"], error.message, causes[0]["remedy"])
    if first_error and first_error[:100] not in " ".join(error.message.split()):
        return StackError(error.id, error.message, f"No cause is known. The first error is: {first_error[:300]}")
    return error
