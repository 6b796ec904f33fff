"""The time that a command takes, with all that it leaves running."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).resolve().parents[1]


class Usage(NamedTuple):
    wall_seconds: float
    cpu_seconds: float


def measure(command: list[str | Path]) -> Usage:
    def cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    started, used = time.perf_counter(), cpu_seconds()
    done = subprocess.run(command, cwd=REPOSITORY, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    wall = time.perf_counter() - started
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    try:
        while True:
            os.wait()
    except ChildProcessError:
        return Usage(wall, cpu_seconds() - used)
