"""From a fleet to a bundle file."""

from __future__ import annotations

import contextlib
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .._collection import StackError, bundle_file, from_os_error, redact_text
from ..fleet import Fleet
from ..results import Event, Problem, Result
from . import surveys
from .gathering import Gathering

_SECONDS_BETWEEN_LINES = 2


def make(fleet: Fleet, path: Path) -> tuple[Result, bundle_file.Manifest | None]:
    """Writes nothing unless every host could be surveyed and all that it needs could be had."""
    result, found = surveys.take(fleet, whole=True)
    if not result.ok:
        return result, None
    try:
        # Beside the bundle, where there has to be room for it anyway.
        with (
            tempfile.TemporaryDirectory(prefix=".gpufleet-", dir=path.parent) as scratch,
            progress_of(fleet, "bundle") as progress,
        ):
            gathering = Gathering(Path(scratch), progress)
            for survey in found:
                try:
                    gathering.add_host(survey)
                except StackError as error:
                    host = result.hosts[survey.name]
                    host.status, host.problems = "failed", [problem_of(error)]
                    return result, None
            bundle_file.write(path, gathering.manifest, gathering.members, gathering.progress)
    except OSError as error:
        result.problems.append(problem_of(from_os_error(error)))
        return result, None
    result.warnings += dict.fromkeys(map(redact_text, gathering.fetching.warnings))
    return result, gathering.manifest


def problem_of(error: StackError) -> Problem:
    return Problem(error.id, redact_text(error.message), error.remedy)


@contextlib.contextmanager
def progress_of(fleet: Fleet, title: str) -> Iterator[Callable[[str], None]]:
    shown, emit = 0.0, fleet.on_event or (lambda event: None)

    def show(message: str) -> None:
        nonlocal shown
        if time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
            shown = time.monotonic()
            emit(Event("progress", "controller", title, redact_text(message)))

    emit(Event("begin", message=title))
    try:
        yield show
    finally:
        emit(Event("end", message=title))
