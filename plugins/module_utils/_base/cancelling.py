"""Names jobs, and cancels them."""

from __future__ import annotations

import contextlib
import json
import os
import signal
from pathlib import Path

from .errors import StackError
from .files import read_text, remove, write_text
from .jobs import Job

_NAMES = "names"


def name_current(temporary: Path, name: str) -> None:
    """Notes, in the temporary folder of the job that calls it, a name by which that job can be cancelled."""
    temporary.mkdir(parents=True, exist_ok=True, mode=0o700)
    with open(temporary / _NAMES, "a") as stream:
        stream.write(f"{name}\n")


def names_of(job: Job) -> list[str]:
    return list(dict.fromkeys((read_text(job.folder / "tmp" / _NAMES) or "").split()))


def cancel(job: Job) -> None:
    """Ends the worker and all that it started. Whoever waits for the job is told why."""
    error = StackError("cancelled", "The build was cancelled.", "Run again to go on from where it stopped.")
    pid = job.status().get("pid")
    if pid and job.running():
        write_text(job.result_file, json.dumps({"error": error.to_dict(), "excerpt": ""}), durable=False)
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    job.end_commands()
    remove(job.status_file)
