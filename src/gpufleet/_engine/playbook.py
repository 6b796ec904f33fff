"""One run of ansible-playbook under ansible-runner."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .settings import python_running

RawEvent = dict[str, Any]

# Nobody sits at Ansible's terminal, so an unexpected question must not wait for ever.
_LAST_ANSWERS = {
    r"continue connecting \(yes/no.*\?\s*\Z": "no",
    r"(?i)^\r?(?:enter passphrase|.*password).*: \Z": "",
}


def run(
    arguments: Sequence[str],
    environment: Mapping[str, str],
    passwords: Mapping[str, str],
    scratch: Path,
    on_event: Callable[[RawEvent], None],
    cancel: threading.Event,
) -> int:
    """Returns the exit status. `passwords` maps the start of a prompt to its answer."""
    from ansible_runner import Runner, RunnerConfig

    answers = {rf"^\r?{re.escape(prompt)}.*: \Z": answer for prompt, answer in passwords.items()}
    config = RunnerConfig(
        str(scratch),
        playbook=arguments[0],
        envvars=dict(environment),
        passwords={**answers, **_LAST_ANSWERS},
        fact_cache_type=None,
        quiet=True,
    )
    config.prepare()
    config.command, config.cwd = [*python_running("ansible.cli.playbook", "ansible-playbook"), *arguments], os.getcwd()
    config.pexpect_timeout, config.suppress_output_file = 0.1, True
    config.env["MAX_EVENT_RES"] = str(1 << 26)  # A larger result would arrive empty.
    config.env["ANSIBLE_LOCAL_TEMP"] = str(scratch / "ansible")  # A run that is killed cannot tidy up.
    if "ANSIBLE_HOST_KEY_CHECKING" not in os.environ:
        del config.env["ANSIBLE_HOST_KEY_CHECKING"]  # ansible-runner turns it off unasked.
    process = _Process(cancel)

    def handle(event: RawEvent) -> bool:
        if event.get("event") == "playbook_on_start":
            process.id = event["pid"]
        elif event.get("event") == "playbook_on_stats":
            process.id = None
        try:
            on_event(event)
        except OSError as error:
            raise _HandlerFailed(error) from None
        return False  # The caller keeps the events, without credentials.

    runner = Runner(config, event_handler=handle, cancel_callback=process.must_be_killed)
    try:
        runner.run()
    except BaseException as error:
        process.stop()
        if isinstance(error, _HandlerFailed):
            raise error.args[0] from None
        raise
    return 1 if runner.rc is None else int(runner.rc)


class _HandlerFailed(Exception):
    """Carries an OSError past ansible-runner, which would drop it together with the event."""


class _Process:
    """ansible-runner kills only Ansible's process group, which its workers have left."""

    def __init__(self, cancel: threading.Event) -> None:
        self.id: int | None = None
        self._cancel = cancel

    def stop(self) -> None:
        """Work on a host is detached, and goes on. That holds for this machine too."""
        if self.id:
            from . import process_tree  # psutil is slow to import, and few runs are stopped

            process_tree.kill(self.id)
            self.id = None

    def must_be_killed(self) -> bool:
        if self._cancel.is_set():
            self.stop()
        return self._cancel.is_set()
