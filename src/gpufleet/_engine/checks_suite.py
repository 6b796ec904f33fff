"""Runs the suite on many hosts at once, in several pytest processes, and adds its outcomes to a result."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._collection import redact
from ..results import Check, Event, HostResult, InputError, Problem, Result
from .settings import python_running

_PROCESSES_PER_CPU = 4  # They mostly wait for ssh.
_MOST_PROCESSES = 32


def existing(paths: Sequence[str | os.PathLike[str]]) -> list[Path]:
    found = [Path(path).expanduser().absolute() for path in paths]
    for path in found:
        if not (path.is_file() or any(path.glob("**/test_*.py"))):
            raise InputError(Problem("bad-usage", f"There are no checks at {path}.", "Name their files test_*.py."))
    return found


def check(
    result: Result,
    own_checks: Sequence[Path],
    scratch: Path,
    forks: int | None,
    cancel: threading.Event,
    emit: Callable[[Event], None],
) -> None:
    hosts = [host for host in result.hosts.values() if "stack" in host.returned.get("stack_verify", {})]
    number = min(len(hosts), forks or _MOST_PROCESSES, _PROCESSES_PER_CPU * (os.cpu_count() or 1))
    with contextlib.ExitStack() as running:
        shards = [
            running.enter_context(
                contextlib.closing(_Shard(hosts[index::number], own_checks, scratch / f"checks-{index}"))
            )
            for index in range(number)
        ]
        for host in hosts:
            emit(Event("working", host.name, "verify", "Check from outside"))
        for shard in shards:
            while shard.process.poll() is None:
                if cancel.wait(0.05):
                    result.cancelled = True
                    return
            shard.report()
            for host in shard.hosts:
                emit(Event("idle" if host.ok else "failed", host.name, "verify"))


class _Shard:
    def __init__(self, hosts: list[HostResult], own_checks: Sequence[Path], folder: Path) -> None:
        self.hosts = hosts
        folder.mkdir()
        stacks, self._outcomes, self._output = folder / "stacks.json", folder / "outcomes.jsonl", folder / "output.txt"
        stacks.write_text(json.dumps({host.name: host.returned["stack_verify"] for host in hosts}))
        self._outcomes.touch()
        # Its own configuration file, so that none from the folders around the checks applies.
        (folder / "pytest.ini").write_text(
            "[pytest]\naddopts = -q --tb=short --import-mode=importlib -p no:cacheprovider\n"
        )
        command = [*python_running("pytest", "pytest"), "-c", f"{folder}/pytest.ini", "-p", "gpufleet.checks.plugin"]
        command += [f"--gpufleet-stacks={stacks}", f"--gpufleet-outcomes={self._outcomes}", f"--basetemp={folder}/tmp"]
        env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        with self._output.open("w") as output:
            # In the current folder, as Ansible was: ssh's options may name a key or a configuration relative to it.
            self.process = subprocess.Popen(
                [*command, Path(__file__).parents[1] / "checks", *own_checks],
                env={**env, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": "1"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def close(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def report(self) -> None:
        for line in self._outcomes.read_text().splitlines():
            outcome = redact(json.loads(line))
            for host in self.hosts:
                # The proofs are in the result already, with their diagnosis.
                if outcome["host"] in (host.name, None) and not outcome.get("proof"):
                    _add(host, outcome)
        if self.process.returncode not in (0, 1) or not self._outcomes.stat().st_size:
            lines = self._output.read_text(errors="replace").splitlines()
            telling = [line.removeprefix("E ") for line in lines if line.startswith(("E ", "ERROR"))] or lines[-3:]
            message = f"pytest could not run the checks: {' '.join(' '.join(telling).split())}"
            problem = Problem("checks-broken", redact(message), "Correct the check that it names.")
            for host in self.hosts:
                host.status = "failed"
                host.problems.append(problem)


def _add(host: HostResult, outcome: Mapping[str, Any]) -> None:
    check = Check.from_dict(outcome)
    host.checks.append(check)
    if check.status == "failed":
        host.status = "failed"
        message = f"{check.component}, {check.name}: {check.detail}"
        host.problems.append(Problem("verify-failed", message, outcome["remedy"]))
