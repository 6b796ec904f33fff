"""Runs the real ansible-playbook from the repository's root."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import psutil
import yaml

from support.module_calls import ModuleLog

REPOSITORY = Path(__file__).resolve().parents[2]
PROGRAMS = Path(sys.executable).parent
HOST_NAME = "host"  # of the one host in run_tasks and run_module
TIMEOUT_SECONDS = 900


@dataclass(frozen=True)
class Stats:
    ok: int
    changed: int
    failed: int
    unreachable: int
    skipped: int


@dataclass(frozen=True)
class TaskResult:
    host: str
    task: str
    action: str
    status: str  # ok, changed, skipped, failed, ignored or unreachable
    result: dict


@dataclass(frozen=True)
class Run:
    rc: int
    output: str = field(repr=False)
    stats: dict[str, Stats]
    _results: list[TaskResult] = field(repr=False)
    _module_calls: dict[str, list[str]] = field(repr=False)

    def results(self, host: str = HOST_NAME) -> list[TaskResult]:
        return [result for result in self._results if result.host == host]

    def failure(self, host: str = HOST_NAME) -> dict:
        """The result of the first task that failed on the host, or could not reach it."""
        failures = [task.result for task in self.results(host) if task.status in ("failed", "unreachable")]
        assert failures, f"nothing failed on {host}:\n{self.output}"
        return failures[0]

    def module_calls(self, host: str = HOST_NAME) -> list[str]:
        assert self._module_calls, "run the playbook with count_modules=True"
        return self._module_calls[host]


class BackgroundRun:
    def __init__(self, command: list[str], environment: dict, folder: Path, module_logs: dict[str, ModuleLog]):
        self._output = folder / "output.txt"
        self._events = folder / "events.jsonl"
        self._events.touch()
        self._module_logs = module_logs
        with self._output.open("w") as output:
            self.process = subprocess.Popen(
                command,
                cwd=REPOSITORY,
                # Tests wait for lines of the output, which Ansible does not flush to a file.
                env=environment | {"GPUFLEET_TEST_EVENTS": str(self._events), "PYTHONUNBUFFERED": "1"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    @property
    def output(self) -> str:
        return self._output.read_text(errors="replace")

    def kill(self) -> None:
        """kill -9 the controller and its workers."""
        if self.process.poll() is None:
            for pid in _freeze_tree(self.process.pid):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            self.process.wait()

    def wait(self, timeout: float = TIMEOUT_SECONDS) -> Run:
        try:
            self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError(f"the playbook still ran after {timeout} s:\n{self.output}") from None
        print(self.output)  # pytest shows it when the test fails
        # What follows the last newline is an event that a kill cut short.
        events = [json.loads(line) for line in self._events.read_text().split("\n")[:-1]]
        stats = {
            host: Stats(counts["ok"], counts["changed"], counts["failures"], counts["unreachable"], counts["skipped"])
            for event in events
            for host, counts in event.get("stats", {}).items()
        }
        results = [TaskResult(**event) for event in events if "stats" not in event]
        module_calls = {host: log.collect() for host, log in self._module_logs.items()}
        return Run(self.process.returncode, self.output, stats, results, module_calls)


class Controller:
    """An Ansible controller whose state is all in `folder`.

    `hosts` maps names to host variables, `variables` are those of the group `all`, and `groups` maps names to hosts.
    With `payloads`, its playbooks keep the modules that they pack in that folder, for others to use.
    """

    def __init__(self, folder: Path, payloads: Path | None = None):
        self.folder = folder
        self.store = folder / "store"
        folder.mkdir(parents=True, exist_ok=True)
        # pytest's folders are too long for a socket's path.
        self._sockets = tempfile.TemporaryDirectory(prefix="ssh-", ignore_cleanup_errors=True)
        self._numbers = itertools.count(1)
        self._runs: list[BackgroundRun] = []
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("ANSIBLE_") and name != "PYTHONDONTWRITEBYTECODE"
        } | {
            "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}",
            "ANSIBLE_CALLBACK_PLUGINS": str(Path(__file__).parent / "callback_plugins"),
            "ANSIBLE_COLLECTIONS_PATH": str(REPOSITORY / "collections"),
            "ANSIBLE_HOME": str(folder / "ansible"),
            "ANSIBLE_NOCOLOR": "true",
            "ANSIBLE_PIPELINING": "true",
            "ANSIBLE_SSH_CONTROL_PATH_DIR": self._sockets.name,
        }
        if payloads:
            self.environment["GPUFLEET_TEST_PAYLOADS"] = str(payloads)

    def inventory(
        self,
        hosts: Mapping[str, dict],
        variables: dict | None = None,
        groups: Mapping[str, Sequence[str]] | None = None,
    ) -> Path:
        everything = {
            "hosts": hosts,
            "vars": {"gpufleet_store": self.store, **(variables or {})},
            "children": {group: {"hosts": dict.fromkeys(names)} for group, names in (groups or {}).items()},
        }
        return self._write_yaml("inventory", {"all": everything})

    def start(
        self,
        hosts: Mapping[str, dict],
        playbook: str | Path = "site.yml",
        args: Sequence[str] = (),
        variables: dict | None = None,
        *,
        groups: Mapping[str, Sequence[str]] | None = None,
        count_modules: bool = False,
    ) -> BackgroundRun:
        logs = {name: ModuleLog(host) for name, host in hosts.items()} if count_modules else {}
        wrapped = {name: hosts[name] | {"ansible_python_interpreter": log.interpreter} for name, log in logs.items()}
        inventory = self.inventory({**hosts, **wrapped}, variables, groups)
        command = [PROGRAMS / "ansible-playbook", "-i", inventory, playbook, *args]
        run = BackgroundRun(list(map(str, command)), self.environment, inventory.parent, logs)
        self._runs.append(run)
        return run

    def run_playbook(
        self,
        hosts: Mapping[str, dict],
        playbook: str | Path = "site.yml",
        args: Sequence[str] = (),
        variables: dict | None = None,
        **options,
    ) -> Run:
        return self.start(hosts, playbook, args, variables, **options).wait()

    def start_tasks(
        self, host_variables: dict, tasks: list, args: Sequence[str] = (), variables: dict | None = None, **options
    ) -> BackgroundRun:
        playbook = self._write_yaml("playbook", [{"hosts": "all", "gather_facts": False, "tasks": tasks}])
        return self.start({HOST_NAME: host_variables}, playbook, args, variables, **options)

    def run_tasks(
        self, host_variables: dict, tasks: list, args: Sequence[str] = (), variables: dict | None = None, **options
    ) -> Run:
        return self.start_tasks(host_variables, tasks, args, variables, **options).wait()

    def run_module(
        self, host_variables: dict, module: str, args: dict, check: bool = False, variables: dict | None = None
    ) -> dict:
        """The module's result, which always has `changed` and `failed`. A name without dots is gpufleet's."""
        action = module if "." in module else f"gpufleet.stack.{module}"
        flags = ["--diff", "--check"] if check else ["--diff"]
        run = self.run_tasks(host_variables, [{action: args}], flags, variables)
        assert [task for task in run.results() if task.status != "unreachable"], f"{module} did not run:\n{run.output}"
        task = run.results()[-1]
        return {"changed": False, **task.result, "failed": task.status == "failed"}

    def run_steps(self, host_variables: dict, *steps: tuple[str, dict], variables: dict | None = None) -> list[dict]:
        """Like `run_module` for each module and its arguments, in one playbook, which goes on after a failure.

        Among the arguments, `check_mode` is the task's keyword.
        """
        tasks = [
            {
                f"gpufleet.stack.{module}": {name: value for name, value in args.items() if name != "check_mode"},
                "check_mode": args.get("check_mode", False),
                "ignore_errors": True,
            }
            for module, args in steps
        ]
        run = self.run_tasks(host_variables, tasks, ["--diff"], variables)
        assert len(run.results()) == len(steps), run.output
        return [{"changed": False, **task.result, "failed": task.status == "ignored"} for task in run.results()]

    def modules_run(self) -> set[str]:
        """The short names of the modules that its playbooks have run."""
        lines = (line for path in self.folder.glob("*/events.jsonl") for line in path.read_text().split("\n")[:-1])
        events = (event for event in map(json.loads, lines) if event.get("status") in ("ok", "changed", "ignored"))
        return {event["action"].rpartition(".")[2] for event in events}

    def close(self) -> None:
        for run in self._runs:
            run.kill()
        for socket in Path(self._sockets.name).glob("*"):
            subprocess.run(["ssh", "-S", socket, "-O", "exit", "localhost"], capture_output=True)
        self._sockets.cleanup()

    def _write_yaml(self, name: str, data: object) -> Path:
        path = self.folder / f"{next(self._numbers)}-{name}" / f"{name}.yml"
        path.parent.mkdir()
        path.write_text(yaml.safe_dump(json.loads(json.dumps(data, default=os.fspath)), sort_keys=False))
        return path


def _freeze_tree(pid: int) -> list[int]:
    """Stop a process and its descendants. Ansible's workers leave its process group, so killpg would miss them."""
    try:
        os.kill(pid, signal.SIGSTOP)
        children = psutil.Process(pid).children()
    except (ProcessLookupError, psutil.NoSuchProcess):
        return []
    return [pid, *(descendant for child in children for descendant in _freeze_tree(child.pid))]
