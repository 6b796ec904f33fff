"""Work that outlives the module call, the SSH connection and the controller."""

from __future__ import annotations

import contextlib
import json
import os
import re
import time
from pathlib import Path
from typing import Callable, Iterator, Mapping, TypedDict, cast

from .errors import StackError
from .files import read_json, remove, try_lock, write_text
from .process import end_marked

Work = Callable[[Callable[[str], None]], Mapping[str, object]]


class Status(TypedDict, total=False):
    progress: str
    pid: int
    elapsed: int
    file: str


_STATUS_INTERVAL = 0.5
_ROOM_FOR_RESULT = 256 << 10
_NUMBER = re.compile(r"[\d.]+")


def folder_of_jobs(work_dir: Path) -> Path:
    # Homes, and so work_dir, are often shared between hosts; processes are not.
    return work_dir / "jobs" / os.uname().nodename


class Job:
    """A folder with a lock, a status and a result. The job runs for exactly as long as the lock is held."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.status_file = folder / "status.json"
        self.result_file = folder / "result.json"
        self._room = folder / "room-for-result"
        self._mark = ("GPUFLEET_JOB", str(folder))

    def start(self, work: Work) -> None:
        """Starts `work` in a detached process, unless this job is running already."""
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with self._lock_file() as lock:
            # A second try, since whoever asks whether the job runs holds the lock for an instant.
            if not try_lock(lock):
                time.sleep(0.05)
                if not try_lock(lock):
                    return
            if self.status_file.exists():  # The last worker was killed, and its commands may still be running.
                self.end_commands()
            remove(self.result_file)
            self._room.write_bytes(bytes(_ROOM_FOR_RESULT))  # The work may fill the disk, and must be able to say so.
            write_text(self.status_file, json.dumps({"started": time.time()}), durable=False)
            child = os.fork()
            if child == 0:
                try:
                    os.setsid()
                    if os.fork() == 0:
                        self._work_detached(work, lock)
                finally:
                    os._exit(0)
            os.waitpid(child, 0)

    def wait(self, seconds: float) -> Mapping[str, object] | None:
        """The result, or None if the job still runs after `seconds`."""
        deadline = time.monotonic() + seconds
        while self.running():
            if time.monotonic() > deadline:
                return None
            time.sleep(0.03)
        result = read_json(self.result_file, None)
        if result is None:
            self.end_commands()
            raise StackError(
                "interrupted",
                f"The work was killed while {self.status().get('progress', 'starting')}.",
                "Run again to finish it. If nobody stopped it, look in dmesg for an out-of-memory kill.",
            )
        return result

    def end_commands(self) -> None:
        end_marked("=".join(self._mark))

    def running(self) -> bool:
        if not self.folder.is_dir():
            return False
        with self._lock_file() as lock:
            return not try_lock(lock)

    def status(self) -> Status:
        status = read_json(self.status_file, {})
        elapsed = round(time.time() - status.get("started", time.time()))
        return cast(Status, {**status, "elapsed": elapsed, "file": str(self.status_file)})

    @contextlib.contextmanager
    def _lock_file(self) -> Iterator[int]:
        descriptor = os.open(self.folder / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    def _work_detached(self, work: Work, lock: int) -> None:
        # Ansible waits until every copy of the module's pipes is closed.
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in (0, 1, 2):
            os.dup2(nothing, descriptor)
        os.closerange(3, lock)
        os.closerange(lock + 1, 1024)
        os.environ[self._mark[0]] = self._mark[1]
        status = {"started": time.time(), "pid": os.getpid(), "progress": "starting"}
        written = [0.0]

        def report(progress: str) -> None:
            # The first count of a command is shown even if it comes at once: the next may be minutes away.
            same_activity = _NUMBER.sub("", progress) == _NUMBER.sub("", str(status["progress"]))
            if not (same_activity and time.monotonic() - written[0] < _STATUS_INTERVAL):
                status["progress"], written[0] = progress, time.monotonic()
                with contextlib.suppress(OSError):
                    write_text(self.status_file, json.dumps(status), durable=False)

        report("starting")
        result = work(report)
        with open(self._room, "r+") as stream:
            stream.write(json.dumps(result))
            stream.truncate()
        os.replace(self._room, self.result_file)
        remove(self.status_file)
