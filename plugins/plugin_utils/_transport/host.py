"""The controller's end of a module call: starts the work, answers its requests, and follows it to its end."""

from __future__ import annotations

import contextlib
import json
import shlex
import time
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils._base import trust
from ...module_utils._base.errors import StackError, from_os_error
from ...module_utils._base.files import read_text, sha256_data
from ...module_utils._base.process import Completed
from ...module_utils._base.redact import redact, redact_text
from ...module_utils._runtime.artifacts import Artifact, File
from .._bundle import using
from .._config.declaration import Declaration
from .._config.inputs import plain
from .._planning.steps import Args, Step
from .store import RUN_ID, Store
from .transfer import Transfer

_CHECK_PYTHON = 'import sys; print("%d.%d" % sys.version_info[:2]); sys.exit(sys.version_info < (3, 8))'
_AWAIT_JOB = "for i in $(seq 16); do [ -e {file} ] && [ -d /proc/{pid} ] || exit 0; sleep 0.25; done; cat {file}"
_SECONDS_BETWEEN_CALLS = 120  # Only the module can tell a worker that was killed and never reaped.
_RECONNECTS = 4
_SECONDS_BETWEEN_LINES = 4
_SECONDS_BETWEEN_REPEATS = 30


class Host:
    def __init__(self, action: ActionBase, task_vars: dict[str, Any], declaration: Declaration) -> None:
        self.name = str(task_vars["inventory_hostname"])
        self.settings = declaration.settings
        self.trusting = trust.PROBLEM in self.settings["ignore_problems"]
        self.discovered: dict[str, Any] = {}
        """What Ansible learnt on the way, such as the interpreter, to be returned as facts."""
        self._action, self._task_vars = action, task_vars
        self.ca_text = self._read_ca(declaration)
        self._title, self._started, self._shown = "", time.monotonic(), ("", time.monotonic())
        self.store = (using.OfflineStore if self.settings["bundle"] else Store)(
            self.settings["store"], self.ca_text, self.progress
        )
        self.transfer = Transfer(action, self.progress)

    def execute(self, module: str, args: Args, context: Mapping[str, Any]) -> dict[str, Any]:
        """One module call."""
        given = _without_nulls(args)
        shown = redact(given)
        concealed = {name: args[name] for name in shown if shown[name] != given[name]}
        shown["_context"] = json.dumps({**context, "concealed": concealed})
        result = self._action._execute_module(f"gpufleet.stack.{module}", shown, task_vars=self._task_vars)
        self.discovered.update(result.pop("ansible_facts", {}))
        if result.get("failed"):
            raise self._crash(module, result)
        return plain(
            {name: value for name, value in result.items() if name not in ("invocation", "warnings", "deprecations")}
        )

    def work(self, module: str, args: Args, context: dict[str, Any], step: Step | None = None) -> dict[str, Any]:
        """Calls a module until its work is over. The same work, asked for by a later run, is the same job."""
        self._title, self._started = context["title"], time.monotonic()
        identity = sha256_data(redact([module, args, context.get("wanted"), context.get("phase")]))
        context.update(job=f"{module}-{identity[:16]}", run=RUN_ID, ca=self.ca_text, trusting=self.trusting, answers={})
        failures = 0
        while True:
            try:
                result = self.execute(module, args, context)
                if "request" in result and step:
                    context["answers"][result["request"]["key"]] = self._answer(step, result["request"], context)
                elif "running" in result:
                    self._follow(result["running"])
            except AnsibleConnectionFailure:
                failures += 1
                if failures > _RECONNECTS:
                    raise
                self.progress("the connection dropped; trying again")
                time.sleep(failures)
                continue
            failures, context["attached"] = 0, "running" in result
            if "running" not in result and "request" not in result:
                return result

    def run(self, step: Step, **more: Any) -> dict[str, Any]:
        context = {"title": step.component, "data": step.data, "download": self._route(step), **more}
        if self.settings["bundle"]:
            delivered = using.deliver(self, step)
            if "error" in delivered:
                return delivered
            context["supplies"] = delivered["supplies"]
        context["wanted"] = vars(step.wanted) if step.wanted else None
        return self.work(step.request.resolver.module, step.request.args, context, step)

    @contextlib.contextmanager
    def unlogged(self) -> Iterator[None]:
        """For answers that must keep their credentials. At -vvv, the connection shows all that a module prints."""
        context = self._action._connection._play_context
        before, context.no_log = context.no_log, True
        try:
            yield
        finally:
            context.no_log = before

    def command(self, line: str) -> Completed:
        """A quick shell command, for what needs no module."""
        done = self._action._low_level_execute_command(line)
        return Completed(done["rc"], done["stdout"] + (done["stderr"] if done["rc"] else ""))

    def run_action(self, name: str, args: Args) -> dict[str, Any]:
        """One of Ansible's own actions, over the same connection."""
        ours, task = self._action, self._action._task.copy()
        task.action, task.args = name, args
        plugins = ours._shared_loader_obj
        action = plugins.action_loader.get(
            name, task, ours._connection, ours._play_context, ours._loader, ours._templar, plugins
        )
        return plain(action.run(task_vars=self._task_vars))

    def deliver(self, file: File, request: Mapping[str, Any]) -> dict[str, Any]:
        """Answers `_artifacts.receive`. The first attempt takes the cheapest way, and later ones the surest."""
        answer = {"name": file.path.name, "sha256": file.sha256}
        if request["attempt"] == 0:
            if self._action._connection.transport.rpartition(".")[2] == "local":
                return {**answer, "path": str(file.path)}
            if self.settings["store_url"]:
                return {
                    **answer,
                    "url": f"{self.settings['store_url'].rstrip('/')}/{quote(self.store.published(file))}",
                }
            if self.transfer.size(f"{request['cache']}/{file.sha256}/{file.path.name}") is not None:
                return answer
        # Hosts may share their work_dir.
        part = f"{request['cache']}/incoming/{file.sha256}.{sha256_data(self.name)[:8]}.sent"
        self.transfer.send(file.path, part)
        return {**answer, "part": part}

    def progress(self, message: str, elapsed: float | None = None) -> None:
        last_message, last_time = self._shown
        pause = _SECONDS_BETWEEN_REPEATS if message == last_message else _SECONDS_BETWEEN_LINES
        if time.monotonic() - last_time >= pause and not self._action._task.no_log:
            self._shown = (message, time.monotonic())
            minutes, seconds = divmod(int(time.monotonic() - self._started if elapsed is None else elapsed), 60)
            Display().display(f"progress: [{self.name}] {self._title}: {redact_text(message)} ({minutes}:{seconds:02})")

    def _follow(self, status: Mapping[str, Any]) -> None:
        """Shows a job's progress until it seems over. A shell asks, since a module call takes a second from the job."""
        started, seen = time.monotonic(), status
        command = _AWAIT_JOB.format(file=shlex.quote(status["file"]), pid=int(status.get("pid", 0)))
        with contextlib.suppress(ValueError):
            while True:
                passed = time.monotonic() - started
                self.progress(seen.get("progress", "starting"), status["elapsed"] + passed)
                if passed > _SECONDS_BETWEEN_CALLS or "pid" not in status:
                    return
                seen = json.loads(
                    self._action._low_level_execute_command(command)["stdout"].strip().rpartition("\n")[2]
                )

    def _route(self, step: Step) -> str:
        """Who downloads. A lone host does, unless the store has the file; a fleet's controller does it once for all."""
        if self.settings["download"] != "auto":
            return self.settings["download"]
        artifacts = step.data.get("artifacts", {}).values()
        stored = any(self.store.downloads.peek(each.source, each.sha256) for each in artifacts if each.place == "url")
        fleet = len(self._task_vars["ansible_play_hosts_all"]) > 1 or self.settings["store_url"]
        return "controller-first" if stored or fleet else "host-first"

    def _answer(self, step: Step, request: Mapping[str, Any], context: dict[str, Any]) -> dict[str, Any]:
        try:
            if request["kind"] != "artifact":
                return step.request.resolver.answer(self, step, request)
            artifact = Artifact(*step.data["artifacts"][request["name"]])
            if request["relative"]:
                artifact = artifact.sibling(request["relative"], request["sha256"])
            if artifact.place == "url" and context["download"] == "host-first":
                context["download"] = "controller"  # The host has tried.
            return self.deliver(self.store.obtain(artifact, step.request.args), request)
        except StackError as error:
            if error.id == "network-failure" and context["download"] == "controller-first":
                return {}  # The host may reach what the controller cannot.
            return {"error": error.to_dict()}
        except OSError as error:
            failure = from_os_error(error)
            return {"error": {**failure.to_dict(), "message": f"On the controller: {failure.message}"}}

    def _crash(self, module: str, result: Mapping[str, Any]) -> StackError:
        """Our modules report their own failures, so this one did not get to run."""
        python = (self._action._used_interpreter or "").removeprefix("#!")
        if self._action._connection.become and (tried := self.command("true")).status:
            message = f"Cannot become another user: {' '.join(tried.output.split())}"
            return StackError("become-failed", message, "Leave out -b, and use a prefix that this user can write.")
        if "must have a tty" in (result.get("module_stderr") or ""):
            remedy = "Set ANSIBLE_PIPELINING=false, or take requiretty out of sudoers."
            return StackError("become-failed", "sudo wants a terminal, and pipelining gives it none.", remedy)
        if python:
            done = self._action._low_level_execute_command(f"{python} -c '{_CHECK_PYTHON}'")
            if done["rc"] == 127 or (done["rc"] == 1 and done["stdout"].strip()[:1].isdigit()):
                found = (
                    f"is Python {done['stdout'].strip()}"
                    if done["rc"] == 1
                    else "does not exist, or is a shim that starts no Python"
                )
                remedy = "Install Python 3.8 or later there, and name it in ansible_python_interpreter."
                return StackError(
                    "python-too-old" if done["rc"] == 1 else "python-missing", f"{python} {found}.", remedy
                )
        output = f"{result.get('module_stderr') or ''}\n{result.get('module_stdout') or ''}".strip().splitlines()
        return StackError(
            "module-failed", redact_text(f"{module} could not run: {result.get('msg')} {' '.join(output[-2:])}".strip())
        )

    @staticmethod
    def _read_ca(declaration: Declaration) -> str | None:
        name = declaration.settings["ca_file"]
        text = read_text(declaration.find_file(name)) if name else None
        if name and "BEGIN CERTIFICATE" not in (text or ""):
            raise StackError(
                "bad-value", f"gpufleet_ca_file: the controller has no PEM certificate at {name}.", "Correct it."
            )
        return text


def _without_nulls(args: Mapping[str, Any]) -> Args:
    """Ansible refuses a null where an option or a suboption has choices."""
    given = {name: value for name, value in args.items() if value is not None}
    return {name: _without_nulls(value) if isinstance(value, Mapping) else value for name, value in given.items()}
