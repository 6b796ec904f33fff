"""Checks as a module returns them. One that fails does not keep the others from running."""

from __future__ import annotations

from typing import Callable, Dict, Iterable, Iterator

from .._base.errors import StackError, from_os_error
from .checks import Check

Finding = Dict[str, str]


def of(component: str, name: str, checks: Callable[[], Iterable[Check]]) -> Iterator[Finding]:
    """What `checks` yields, and what it raises as a failed check called `name`."""
    try:
        for check in checks():
            yield {"component": component, **check._asdict()}
    except StackError as error:
        yield _failed(component, name, error)
    except OSError as error:
        yield _failed(component, name, from_os_error(error))


def _failed(component: str, name: str, error: StackError) -> Finding:
    return {"component": component, "name": name, "status": "failed", "detail": str(error), "remedy": error.remedy}
