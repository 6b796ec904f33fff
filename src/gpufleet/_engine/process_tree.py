"""Ends a process with all its descendants, whichever groups and sessions they have moved to."""

from __future__ import annotations

import contextlib
import time

import psutil

_STOP_TIMEOUT_SECONDS = 2
_NOT_RUNNING = (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP, psutil.STATUS_ZOMBIE)


def kill(root_id: int) -> None:
    stopped: set[psutil.Process] = set()
    with contextlib.suppress(psutil.NoSuchProcess):
        root = psutil.Process(root_id)
        found = {root}
        # They are listed again until all have stopped, so that none can be forked unseen.
        while found:
            _stop(found)
            stopped |= found
            found = set(root.children(recursive=True)) - stopped
    for process in stopped:
        with contextlib.suppress(psutil.Error):  # It has ended, or is root's, as sudo's children are.
            process.kill()


def _stop(processes: set[psutil.Process]) -> None:
    deadline = time.monotonic() + _STOP_TIMEOUT_SECONDS
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.suspend()
            # A signal takes effect only once a fork that has begun is over.
            while process.status() not in _NOT_RUNNING and time.monotonic() < deadline:
                time.sleep(0.005)
