"""Runs the tests from a copy outside the source tree, until each has an outcome."""

from __future__ import annotations

import collections
import os
import re
import shutil
from pathlib import Path
from typing import Mapping, Sequence

from ..._base.errors import StackError
from ..._base.files import remove
from ..._runtime.session import Session, command_error
from . import crashes
from .classes import CLASSES, CRASH, OTHER, Failure, FailureClass, FailureGroup, Results, classify, message_of
from .pytest import Attempt, Pytest

_USUAL_FOLDERS = ("tests", "test", "testing", "python/test", "python/tests")
_SETTINGS = ("conftest.py", "pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")
_FAILURES_LISTED = 50
_BAD_USAGE, _NO_TESTS = 4, 5


def run(
    session: Session,
    python: str,
    source: Path,
    folder: Path,
    env: Mapping[str, str],
    *,
    paths: Sequence[str] = (),
    args: Sequence[str] = (),
    launcher: Sequence[str] = (),
    timeout: float | None = None,
) -> Results:
    """The counts, and the failures by class. `python` has the package and pytest; `timeout` is for each test.

    The copy stays in `folder`, for stepping through a test. Raises StackError only if no test can be run.
    """
    targets = _copy(source, paths or _find(source), folder)
    kept = [each for each in env.get("PYTHONPATH", "").split(os.pathsep) if each and not _is_in(Path(each), source)]
    pytest = Pytest(session, python, folder, {**env, "PYTHONPATH": os.pathsep.join(kept)}, args, launcher, timeout)
    outcomes: dict[str, str] = {}
    failures: list[tuple[FailureClass, Failure]] = []
    ignored: list[str] = []
    while targets:
        attempt = pytest.run([*ignored, *targets], "Running the package's tests", done=outcomes)
        culprit = attempt.died_in
        fresh = {test: each for test, each in attempt.outcomes.items() if test not in outcomes and test != culprit}
        outcomes.update({test: outcome for test, (outcome, _unused) in fresh.items()})
        failures += [_sorted(test, report) for test, (outcome, report) in fresh.items() if outcome == "failed"]
        if culprit and culprit not in outcomes:
            outcomes[culprit] = "failed"
            failures.append(crashes.investigate(pytest, culprit, attempt))
            if "::" not in culprit:
                ignored.append(f"--ignore={culprit}")
                targets = [target for target in targets if target.partition("::")[0] != culprit]
        elif not (attempt.wants_restart and fresh):
            for kind, failure in _failure_of_whole_run(attempt, bool(outcomes)):
                outcomes[failure["test"]] = "failed"
                failures.append((kind, failure))
            break
    counts = collections.Counter(outcomes.values())
    return {
        "passed": counts["passed"],
        "failed": counts["failed"],
        "skipped": counts["skipped"],
        "classes": _by_class(failures),
        "folder": str(folder),
    }


def _find(source: Path) -> list[str]:
    usual = [name for name in _USUAL_FOLDERS if (source / name).is_dir()]
    inner = [str(path.relative_to(source)) for pattern in ("*/tests", "src/*/tests") for path in source.glob(pattern)]
    found = usual[:1] or sorted(inner) or sorted(path.name for path in source.glob("test_*.py"))
    if not found:
        remedy = "Name their paths. An sdist often leaves them out: build from git, at the tag of the same version."
        raise StackError("tests-missing", "The package's source has no tests in any usual place.", remedy)
    return found


def _copy(source: Path, paths: Sequence[str], folder: Path) -> list[str]:
    """Copies each path's whole folder of tests under its own name, since tests import their neighbours by it."""
    remove(folder)
    folder.mkdir(parents=True)
    targets = [os.path.normpath(path) if "::" not in path else path for path in paths]
    for target in targets:
        path = Path(target.partition("::")[0])
        if path.is_absolute() or not path.parts or not _is_in(source / path, source) or not (source / path).exists():
            remedy = "Name a folder or file of tests, by its path from the source's top."
            raise StackError("tests-missing", f"The package's source has no tests at {target}.", remedy)
        depth = next((count for count, part in enumerate(path.parts, 1) if "test" in part.lower()), len(path.parts))
        top = Path(*path.parts[:depth])
        (folder / top).parent.mkdir(parents=True, exist_ok=True)
        if (source / top).is_file():
            shutil.copy(source / top, folder / top)
        elif not (folder / top).exists():
            skip = shutil.ignore_patterns("__pycache__")
            shutil.copytree(source / top, folder / top, ignore=skip, ignore_dangling_symlinks=True)
        for settings in (parent / name for parent in top.parents for name in _SETTINGS):
            if (source / settings).is_file():
                shutil.copy(source / settings, folder / settings)
    return targets


def _is_in(path: Path, folder: Path) -> bool:
    return folder.resolve() in (path.resolve(), *path.resolve().parents)


def _sorted(test: str, report: str) -> tuple[FailureClass, Failure]:
    message = message_of(report)
    return classify(message), {"test": test, "message": message}


def _failure_of_whole_run(attempt: Attempt, any_ran: bool) -> list[tuple[FailureClass, Failure]]:
    """What went wrong outside every test, if anything did."""
    status, output = attempt.done
    if status < 0 or status > 128:
        when = "after the last test" if attempt.finished else "outside any test"
        message = f"The interpreter ended {when} ({crashes.ending(status)})."
        return [(CRASH, {"test": "(the run)", "message": message, "trace": attempt.trace or output[-2000:]})]
    if "while loading conftest" in output and not attempt.finished:
        return [_sorted("conftest.py", output)]
    if not any_ran and status == _NO_TESTS:
        raise StackError("tests-missing", "pytest found no test to run.", "Check the tests' paths and arguments.")
    refusal = re.search(r"^\S.*: error: (.*)", output, re.MULTILINE) if status == _BAD_USAGE else None
    if refusal:
        raise StackError("bad-value", f"pytest refused its arguments: {refusal[1]}", "Check them, and PYTEST_ADDOPTS.")
    if not any_ran:
        raise command_error("Running the package's tests", attempt.done)
    if status in (0, 1, _NO_TESTS) and attempt.finished:
        return []
    return [(OTHER, {"test": "(the run)", "message": f"pytest stopped early: {message_of(output)}"})]


def _by_class(failures: Sequence[tuple[FailureClass, Failure]]) -> list[FailureGroup]:
    groups = [(kind, [failure for each, failure in failures if each is kind]) for kind in CLASSES]
    return [
        {"id": kind.id, "count": len(group), "next_step": kind.next_step, "failures": group[:_FAILURES_LISTED]}
        for kind, group in sorted(groups, key=lambda pair: -len(pair[1]))
        if group
    ]
