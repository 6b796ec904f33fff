"""Runs a test that killed the interpreter again alone, and gathers what there is to know."""

from __future__ import annotations

import re
import shlex
import signal

from ..._base.process import query
from .classes import CRASH, TIMEOUT, Failure, FailureClass
from .pytest import Attempt, Pytest

_LINES_KEPT = 20
_PYTEST_FRAME = re.compile(r'^ +File "(.*/(_pytest|pytest|pluggy)/|<frozen |.*/runpy\.py)|^Extension modules:')


def investigate(pytest: Pytest, test: str, first: Attempt) -> tuple[FailureClass, Failure]:
    step_through = shlex.join(pytest.command("--trace" if "::" in test else "--pdb", test))
    report: Failure = {"test": test, "step_through": f"cd {shlex.quote(str(pytest.folder))} && {step_through}"}
    if first.trace.startswith("Timeout"):
        return TIMEOUT, {**report, "message": f"It still ran after {pytest.timeout:g} seconds.", "trace": _trace(first)}
    before = _kernel_log(pytest)
    alone = pytest.run([test.partition("::")[0]], f"Running {test} alone", only=test)
    again = alone.died_in == test
    shown = alone if again else first
    how = "and again when run alone" if again else "but not when run alone: an earlier test may be to blame"
    return CRASH, {
        **report,
        "message": f"It ended the interpreter ({ending(shown.done.status)}), {how}.",
        "alone": again,
        "trace": _trace(shown),
        "output": "\n".join(shown.done.output.splitlines()[-_LINES_KEPT:]),
        "dmesg": _new_lines(before, _kernel_log(pytest)),
    }


def ending(status: int) -> str:
    names = {-each.value: each.name for each in signal.Signals}
    return names.get(status, f"exit status {status}")


def _trace(attempt: Attempt) -> str:
    return "\n".join([line for line in attempt.trace.splitlines() if line and not _PYTEST_FRAME.search(line)][:60])


def _kernel_log(pytest: Pytest) -> list[str] | None:
    """None if this user may not read it, or if a launcher takes the tests to another machine."""
    done = None if pytest.launcher else query(["dmesg"], pytest.env)
    return done.output.splitlines() if done and done.status == 0 else None


def _new_lines(before: list[str] | None, after: list[str] | None) -> list[str] | None:
    if before is None or after is None:
        return None
    seen = set(before)
    return [line for line in after if line not in seen][-_LINES_KEPT:]
