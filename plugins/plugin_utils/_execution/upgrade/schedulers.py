"""Takes a node out of service and puts it back. The scheduler itself remembers who drained it."""

from __future__ import annotations

import contextlib
import json
import re
import time
from collections.abc import Callable, Iterable, Sequence

from ansible.errors import AnsibleConnectionFailure

from ....module_utils._base.errors import StackError
from ....module_utils._base.process import Completed

Run = Callable[[Sequence[str]], Completed]
Progress = Callable[[str], None]
_MARK = "gpufleet upgrade"
_ANNOTATION = "gpufleet/drained"
_LONGEST_PAUSE = 20
_AWAY = re.compile(
    r"unable to (?:contact|connect)|socket timed out|zero bytes were|authentication error|connection (?:refused|reset)"
    r"|was refused|ServiceUnavailable|etcdserver:|did not answer in",
    re.IGNORECASE,
)
_CHECK_SETTINGS = (
    "Check the rights of this user, and gpufleet_scheduler, gpufleet_scheduler_path and gpufleet_node_name."
)


class Scheduler:
    """No scheduler: nothing keeps new work away, and only the wait for idle GPUs remains."""

    name = "none"

    def __init__(self, run: Run, node: str, patience: float = 0) -> None:
        """`patience` is for how many seconds the scheduler may be out of reach, as while it restarts."""
        self._run, self._patience = run, patience
        self.node = node

    def check(self) -> None:
        """Raises unless the scheduler answers, and knows the node."""

    def drain(self) -> None:
        """Keeps new work away. A node that someone else has drained is left as it is."""

    def wait(self, seconds: float, progress: Progress) -> None:
        """Returns once no work is left on the node."""

    def explain(self, reason: str) -> None:
        """Says why a node that we drained stays out."""

    def resume(self) -> str | None:
        """Undoes `drain`. Returns why not, if the node is out at someone else's wish."""
        return None

    def _must(self, *argv: str) -> str:
        done = self._run_patiently(argv)
        if done.status:
            raise _failed(argv, done)
        return done.output

    def _run_patiently(self, argv: Sequence[str]) -> Completed:
        deadline = time.monotonic() + self._patience
        while time.monotonic() < deadline:
            with contextlib.suppress(AnsibleConnectionFailure):
                done = self._run(argv)
                if not (done.status and _AWAY.search(done.output)):
                    return done
            time.sleep(_LONGEST_PAUSE / 4)
        return self._run(argv)

    def _timed_out(self, work: str) -> StackError:
        return StackError(
            "drain-timeout", f"{self.node} still ran {work}.", "Let that end, or raise gpufleet_upgrade_drain_timeout."
        )


def _failed(argv: Sequence[str], done: Completed, remedy: str = _CHECK_SETTINGS) -> StackError:
    said = " ".join(done.output.split())[-300:]
    return StackError("scheduler-failed", f"{' '.join(argv[:3])} failed: {said}", remedy)


class Slurm(Scheduler):
    name = "slurm"

    @staticmethod
    def aliases(run: Run, hostname: str) -> list[str]:
        """The nodes whose NodeHostname this is. Over SSH, scontrol's complaints come in the same stream."""
        lines = run(["scontrol", "show", "aliases", hostname]).output.splitlines()
        return [name for line in lines if re.fullmatch(r"[\w. -]+", line) for name in line.split()]

    @classmethod
    def find(cls, run: Run, names: Iterable[str]) -> Slurm | None:
        """None if Slurm knows the host by none of its names. Raises if Slurm does not answer."""
        for name in dict.fromkeys(names):
            done = run(argv := ["scontrol", "show", "node", name])
            if not done.status:
                return cls(run, name)
            if "not found" not in done.output or done.status == 127:
                raise _failed(argv, done)
        return None

    def drain(self) -> None:
        shown = self._show()
        reason = slurm_reason(shown)
        if reason is None or reason.startswith(_MARK):
            self._set_drained(f"{_MARK} in progress")
        elif not re.search("DRAIN|FAIL", _state(shown)):
            self._set_drained(reason)  # A node that is only down may return to service when its slurmd starts.

    def wait(self, seconds: float, progress: Progress) -> None:
        started = time.monotonic()
        while work := self._work():
            waited = time.monotonic() - started
            if waited > seconds:
                raise self._timed_out(work)
            progress(f"waiting for {work} to finish")
            time.sleep(min(1 + waited / 20, _LONGEST_PAUSE))

    def explain(self, reason: str) -> None:
        if (self._reason_for_being_out() or _MARK).startswith(_MARK):
            self._set_drained(f"{_MARK} failed: {' '.join(reason.split())[:200]}")

    def resume(self) -> str | None:
        reason = self._reason_for_being_out()
        if reason is None or not reason.startswith(_MARK):
            return reason
        self._must("scontrol", "update", f"NodeName={self.node}", "State=RESUME")
        return None

    def _work(self) -> str | None:
        listed = self._must("squeue", "--noheader", "--all", f"--nodelist={self.node}", "--format=job:%i")
        if jobs := re.findall(r"^job:(\S+)", listed, re.MULTILINE):
            return f"job{'s' * (len(jobs) > 1)} {', '.join(jobs[:5])}"
        # SQUEUE_USERS and its like, in this user's environment, hide jobs from squeue.
        return (
            "jobs that squeue does not list" if re.search("ALLOCATED|MIXED|COMPLETING", _state(self._show())) else None
        )

    def _set_drained(self, reason: str) -> None:
        self._must("scontrol", "update", f"NodeName={self.node}", "State=DRAIN", "Reason=" + reason.replace('"', ""))

    def _show(self) -> str:
        return self._must("scontrol", "show", "node", self.node)

    def _reason_for_being_out(self) -> str | None:
        return slurm_reason(self._show())


def slurm_reason(shown: str) -> str | None:
    """From `scontrol show node`. None if the node is in service."""
    if not re.search("DRAIN|DOWN(?<!_DOWN)|FAIL", _state(shown)):
        return None
    # SLURM_TIME_FORMAT may put spaces into the time.
    reason = re.search(r"^\s*Reason=(.*?)(?: \[\S+@[^\[\]]+\])?\s*$", shown, re.MULTILINE)
    return reason[1] if reason else _state(shown)


def _state(shown: str) -> str:
    found = re.search(r"^\s*State=(\S+)", shown, re.MULTILINE)
    return found[1] if found else ""


class Kubernetes(Scheduler):
    name = "kubernetes"

    def check(self) -> None:
        self._state()

    def drain(self) -> None:
        cordoned, _unused = self._state()
        if not cordoned:
            self._annotate(f"{_MARK} in progress")  # First, so that a kill leaves no cordon without its owner.
            self._must("kubectl", "cordon", self.node)

    def wait(self, seconds: float, progress: Progress) -> None:
        progress("evicting its pods")
        flags = ["--ignore-daemonsets", "--delete-emptydir-data", f"--timeout={max(1, int(seconds))}s"]
        done = self._run_patiently(argv := ["kubectl", "drain", self.node, *flags])
        if not done.status:
            return
        if re.search("timeout reached|context deadline", done.output):
            raise self._timed_out("pods")
        if "--force" in done.output:
            raise _failed(argv, done, "Delete those pods, or let them end. Nothing would start them again elsewhere.")
        raise _failed(argv, done)

    def explain(self, reason: str) -> None:
        if self._state()[1]:
            self._annotate(f"{_MARK} failed: {reason}")

    def resume(self) -> str | None:
        cordoned, ours = self._state()
        if not ours:
            return "it was cordoned" if cordoned else None
        self._must("kubectl", "uncordon", self.node)
        self._must("kubectl", "annotate", "node", self.node, f"{_ANNOTATION}-")
        return None

    def _annotate(self, text: str) -> None:
        self._must("kubectl", "annotate", "node", self.node, "--overwrite", f"{_ANNOTATION}={text}")

    def _state(self) -> tuple[bool, bool]:
        """Whether the node is cordoned, and whether it bears our mark."""
        node = json.loads(self._must("kubectl", "get", "node", self.node, "--output=json"))
        return bool(node["spec"].get("unschedulable")), _ANNOTATION in node["metadata"].get("annotations", {})


BY_NAME = {kind.name: kind for kind in (Scheduler, Slurm, Kubernetes)}
