"""Sorted test results, for people to read."""

from __future__ import annotations

from typing import Iterator, cast

from .classes import Failure, Results

_EVIDENCE = {"trace": "Fault trace", "output": "Its last output", "dmesg": "New kernel messages"}


def summary(results: Results) -> str:
    counts = f"{results['passed']} passed, {results['failed']} failed, {results['skipped']} skipped"
    classes = ", ".join(f"{each['count']} {each['id']}" for each in results["classes"])
    return f"{counts} ({classes})" if classes else counts


def lines(results: Results) -> Iterator[str]:
    for kind in results["classes"]:
        yield f"{kind['id']}: {kind['count']}. {kind['next_step']}"
        for failure in kind["failures"]:
            yield f"  {failure['test']}"
            yield from (f"    {line}" for line in _details(failure))
        if kind["count"] > len(kind["failures"]):
            yield f"  and {kind['count'] - len(kind['failures'])} more, which the log has"
        yield ""
    yield f"Tests: {summary(results)}"


def _details(failure: Failure) -> Iterator[str]:
    yield from failure["message"].splitlines()
    for key, title in _EVIDENCE.items():
        evidence = cast("str | list[str] | None", failure.get(key, ""))
        if evidence is None:
            yield f"{title}: cannot be read from here. Run dmesg as root where the test ran."
        elif evidence:
            yield f"{title}:"
            yield from (f"  {line}" for line in (evidence.splitlines() if isinstance(evidence, str) else evidence))
    if "step_through" in failure:
        yield f"Step through it: {failure['step_through']}"
