"""The results of a proof."""

from __future__ import annotations

from typing import NamedTuple


class Check(NamedTuple):
    name: str
    status: str
    """`passed`, `failed`, or `skipped` when it could not run here."""
    detail: str


def passed(name: str, detail: str) -> Check:
    return Check(name, "passed", detail)


def skipped(name: str, why: str) -> Check:
    return Check(name, "skipped", why)
