"""Runs a build's commands: with as many jobs as fit, with fewer after an out-of-memory kill, and within a deadline."""

from __future__ import annotations

import re
import time
from pathlib import Path
from typing import Callable, Mapping, NamedTuple, Sequence

from .._base.errors import StackError
from .._base.process import Completed
from .._facts import resources
from .._runtime.session import Session, command_error
from .._tools.failures import is_out_of_memory, with_retries
from .downloads import undeclared

_GIB = 1 << 30
# srun tells a job its cores, and not its memory.
_ASK_LAUNCHER = """
echo "cores: ${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-$(nproc)}}"
grep MemAvailable /proc/meminfo
[ -z "$SLURM_JOB_ID" ] || scontrol show job "$SLURM_JOB_ID" | grep TRES= || true
"""


class Command(NamedTuple):
    argv: Sequence[str]
    env: Mapping[str, str]
    cwd: Path


def fitting_jobs(cpus: int, available_bytes: int, gib_per_job: float) -> int:
    return max(1, min(cpus, int(available_bytes / (gib_per_job * _GIB))))


def granted(answer: str) -> tuple[int, int]:
    """The cores and bytes in a launcher's answer. A cluster that does not hand out memory shows `mem=1M`."""
    cores = re.search(r"cores: (\d+)", answer)
    amounts = re.findall(r"(?:MemAvailable: +|[=,]mem=)([\d.]+) ?([kKMGT])", answer)
    sizes = [int(float(number) * 1024 ** " KMGT".index(unit.upper())) for number, unit in amounts]
    return int(cores.group(1)) if cores else 1, min((size for size in sizes if size > 1 << 20), default=0)


class Runner:
    def __init__(self, session: Session, jobs: int | None, gib_per_job: float) -> None:
        self._session = session
        self._launcher: list[str] = session.params.get("launcher") or []
        self._timeout = session.params.get("timeout")
        self._started = time.monotonic()
        self.jobs = jobs or fitting_jobs(*self._resources(), gib_per_job)

    def run(self, doing: str, command: Callable[[int], Command], light: bool = False) -> None:
        """`command` is given the number of network failures so far. A `light` one is not worth the launcher's queue."""
        launcher = [] if light else self._launcher
        while True:
            kills = resources.oom_kills()
            done = with_retries(self._session, lambda number: self._once(doing, launcher, command(number)))
            if done.status == 0:
                return
            if not is_out_of_memory(done.output, resources.oom_kills() > kills):
                raise undeclared.failure(doing, done.output) or command_error(doing, done)
            if self.jobs == 1:
                remedy = "Give it more memory or swap, compile for fewer gpu_targets, or use gpufleet_builders."
                raise StackError("compiler-out-of-memory", f"{doing} ran out of memory even with one job.", remedy)
            self._session.warn(f"{doing} ran out of memory with {self.jobs} jobs, and went on with {self.jobs // 2}.")
            self.jobs //= 2

    def _once(self, doing: str, launcher: list[str], command: Command) -> Completed:
        left = max(self._timeout - (time.monotonic() - self._started), 0.01) if self._timeout else None
        argv = [*launcher, *command.argv]
        try:
            return self._session.run(argv, doing, env=command.env, cwd=command.cwd, check=False, timeout=left)
        except StackError as error:
            message = f"{doing} was stopped, since the build had reached its timeout of {self._timeout} seconds."
            raise StackError(error.id, message, "Raise timeout. The next run goes on from where it stopped.") from None

    def _resources(self) -> tuple[int, int]:
        """Cores and bytes, where the build will run."""
        if not self._launcher:
            return resources.cpus(), resources.memory()["available"] or 0
        return granted(self._session.run([*self._launcher, "sh", "-c", _ASK_LAUNCHER], "Asking the launcher").output)
