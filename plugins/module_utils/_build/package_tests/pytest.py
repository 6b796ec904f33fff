"""One pytest process on the copied tests, and what its recorder noted."""

from __future__ import annotations

import dataclasses
import inspect
import json
import os
from pathlib import Path
from typing import Iterable, Mapping, Sequence

from ..._base.files import read_text, remove, write_text
from ..._base.process import Completed
from ..._runtime.session import Session
from . import recorder

# Read now: Ansible deletes a module's files while its detached work goes on.
_RECORDER_SOURCE = inspect.getsource(recorder)
# A project's addopts may ask for plugins that are not there, for workers, or to stop at the first failure.
_PLAIN = ("-o", "addopts=", "-p", "no:cacheprovider", "--rootdir=.", "--confcutdir=.")
_RECORDED = ("-p", "gpufleet_recorder", "-p", "no:faulthandler", "--continue-on-collection-errors", "--color=no")


@dataclasses.dataclass
class Attempt:
    done: Completed
    trace: str
    outcomes: dict[str, tuple[str, str]] = dataclasses.field(default_factory=dict)
    """Each test's outcome, with pytest's report if it failed."""
    died_in: str | None = None
    """The test, or the file being imported, that never came to its end."""
    finished: bool = False
    wants_restart: bool = False


@dataclasses.dataclass
class Pytest:
    session: Session
    python: str
    folder: Path
    env: Mapping[str, str]
    args: Sequence[str]
    launcher: Sequence[str]
    timeout: float | None

    def command(self, *arguments: str) -> list[str]:
        return [self.python, "-m", "pytest", *_PLAIN, *arguments]

    def run(self, targets: Sequence[str], doing: str, done: Iterable[str] = (), only: str | None = None) -> Attempt:
        own = self.folder / ".gpufleet"
        events, trace, orders = own / "events.jsonl", own / "trace.txt", own / "orders.json"
        remove(own)
        write_text(own / "gpufleet_recorder.py", _RECORDER_SOURCE, durable=False)
        settings = {"events": str(events), "trace": str(trace), "timeout": self.timeout}
        write_text(orders, json.dumps({**settings, "done": list(done), "only": only}), durable=False)
        search_path = os.pathsep.join(filter(None, [str(own), self.env.get("PYTHONPATH")]))
        env = {**self.env, "PYTHONPATH": search_path, "PYTHONFAULTHANDLER": "1", "PYTHONUNBUFFERED": "1"}
        # Alone, a test's output is not captured, so that its last words are not lost with the process.
        detail = ["-v", "--capture=no"] if only else ["-q"]
        argv = self.command(*_RECORDED, f"--gpufleet-orders={orders}", "--tb=short", *detail, *self.args, *targets)
        completed = self.session.run([*self.launcher, *argv], doing, env=env, cwd=self.folder, check=False)
        return _read(Attempt(completed, read_text(trace) or ""), read_text(events) or "")


def _read(attempt: Attempt, events: str) -> Attempt:
    for event in map(json.loads, events.split("\n")[:-1]):
        if event["event"] in ("begin", "end"):
            attempt.died_in = event.get("test")
        elif event["event"] == "outcome" and attempt.outcomes.get(event["test"], ("",))[0] != "failed":
            attempt.outcomes[event["test"]] = (event["outcome"], event["text"])
        attempt.finished |= event["event"] == "finish"
        attempt.wants_restart |= event["event"] == "restart"
    return attempt
