"""The results of a proof."""

from __future__ import annotations

from typing import Callable, Iterable, NamedTuple

from .._state.receipts import Receipt
from .session import Session


class Check(NamedTuple):
    name: str
    status: str
    """`passed`, `failed`, or `skipped` when it could not run here."""
    detail: str


class Proof(NamedTuple):
    """Shows that an installation works. `run` yields its checks, and raises StackError at the first that fails."""

    name: str
    run: Callable[[Session, Receipt], Iterable[Check]]


def passed(name: str, detail: str) -> Check:
    return Check(name, "passed", detail)


def skipped(name: str, why: str) -> Check:
    return Check(name, "skipped", why)
