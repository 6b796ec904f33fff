"""Resolves the steps of `gpufleet_pip` that would change a host. Hosts that are alike share the work."""

from __future__ import annotations

import copy
import dataclasses
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ansible import constants

from ....module_utils._base.errors import StackError
from ....module_utils._base.redact import redact_text
from ....module_utils._components.pip.survey import Payload, Question, Survey
from ....module_utils._net import index
from ....module_utils._net.network import addresses, environment
from ....module_utils._operations.probe import Facts
from ....module_utils._runtime.call import Call
from ..._planning import pip_outcomes
from ..._planning.pip_outcomes import Outcome
from ..._planning.resolver import Request, StepsOf
from ..._planning.steps import Step
from ..._transport.host import Host
from ..._transport.store import Store
from . import program, sizes, tasks, uv


def look_up(requests: Sequence[Request], facts: Facts, host: Host, steps_of: StepsOf) -> None:
    """For a converged host it calls neither the host nor an index."""
    own = [each for each in requests if each.resolver.module in ("python_env", "pip_packages")]
    steps = steps_of([dataclasses.replace(each, args=copy.deepcopy(each.args)) for each in own])
    changing = [step for step in steps if _installs(step) and _python(step, steps, facts)[1] and not facts["problems"]]
    pythons = [_python(step, steps, facts) for step in changing]
    outcomes: dict[str, Outcome] = {}
    earlier: dict[str, uv.Task] = {}
    for step, (_unused, version), survey in zip(changing, pythons, _surveys(changing, pythons, host), strict=True):
        name = step.args["python"] or ""
        translation = tasks.translate(step, survey, version, facts["arch"], facts["glibc"] or "")
        _go_on_from(earlier.get(name), translation.task)
        outcome = _outcome(translation, step, survey, host)
        outcomes[pip_outcomes.key(step.args)] = {**outcome, "environment": name}
        earlier[name] = dataclasses.replace(
            translation.task, preferred=translation.task.preferred | outcome["versions"]
        )
    pip_outcomes.add_to(facts, outcomes)


def _installs(step: Step) -> bool:
    return bool(step.component == "pip" and step.change and step.change.action == "install")


def _python(step: Step, steps: Sequence[Step], facts: Facts) -> tuple[str | None, str]:
    """The interpreter that a step installs into, if that exists yet, and its version."""
    named = facts["interpreters"].get(step.args["python"])
    stack = next((each for each in steps if each.component == "python"), None)
    if stack and stack.wanted and not named and _replaces_python(stack, facts):
        return stack.wanted.inputs.get("interpreter") or None, stack.wanted.version or ""
    python = named or facts["stack_python"]
    return (python["executable"], python["version"]) if python else (None, "")


def _replaces_python(step: Step, facts: Facts) -> bool:
    if step.change and step.change.action == "activate":
        return "python" in facts["stack"]["staged"]
    return bool(step.change and step.change.action != "repair" and not step.waits_beside(facts["stack"]))


def _surveys(steps: Sequence[Step], pythons: Sequence[tuple[str | None, str]], host: Host) -> Iterator[Survey]:
    if not steps:
        return
    questions: list[Question] = []
    for step, (python, _unused) in zip(steps, pythons, strict=True):
        args = step.args
        variables = {name: str(value) for name, value in (args["env"] or {}).items()}
        variables |= {"PIP_INDEX_URL": addresses(args["index_url"], args["mirrors"])[0]} if args["index_url"] else {}
        extra = [addresses(url, args["mirrors"])[0] for url in args["extra_index_url"]]
        questions.append({"python": python, "variables": variables, "extra_indexes": extra})
    call: Call = {"query": True, "payload": Payload(questions=questions)}
    with host.unlogged():
        reply = host.execute(steps[0].module, steps[0].args, call)
    yield from reply["surveys"]


def _go_on_from(earlier: uv.Task | None, task: uv.Task) -> None:
    """What an earlier step installs will be there, wherever it came from."""
    if earlier:
        task.preferred = earlier.preferred
        task.indexes = list(dict.fromkeys([*task.indexes, *earlier.indexes]))
        task.links = list(dict.fromkeys([*task.links, *earlier.links]))


def _outcome(translation: tasks.Translation, step: Step, survey: Survey, host: Host) -> Outcome:
    notes = Store(constants.DEFAULT_LOCAL_TMP, None, host.progress)
    pips_own = {name: value for name, value in survey["settings"].items() if name in ("cert", "proxy")}
    env = index.environment(os.environ, pips_own)
    env = environment(env, step.args, host.ca_text, notes.folder / "notes")

    def work() -> Outcome:
        outcome = Outcome(environment="", versions={}, new=[], unbuilt=[], download_bytes=0, problem=None, unchecked="")
        try:
            _fill(outcome, translation, host.store.folder, env, notes.folder)
        except uv.Unchecked as reason:
            outcome["unchecked"] = redact_text(f"Versions, conflicts and the download's size are not checked: {reason}")
        return outcome

    subject = [dataclasses.asdict(translation.task), translation.left_out, sorted(translation.unseen), pips_own]
    return notes.once_a_run([subject, step.args["proxy"]], work)


def _fill(outcome: Outcome, translation: tasks.Translation, store: Path, env: Mapping[str, str], run: Path) -> None:
    task, unseen = translation.task, translation.unseen
    try:
        executable = program.find(store, env)
    except (StackError, OSError) as error:
        raise uv.Unchecked(error) from None
    try:
        with tempfile.TemporaryDirectory(dir=run) as folder:
            chosen, unbuilt = uv.resolve(task, executable, env, Path(folder))
    except StackError as error:
        if unseen or translation.left_out:  # What the controller lacks may be just what is missing.
            lacking = ", ".join([*unseen, *translation.left_out])
            raise uv.Unchecked(f"only the host can read {lacking}. Without that: {error.message}") from None
        outcome["problem"] = error.to_dict()
        return
    for place, names in unseen.items():
        if names & chosen.keys():
            raise uv.Unchecked(f"only the host has {place}, which offers {', '.join(sorted(names & chosen.keys()))}.")
    new = {name: each for name, each in chosen.items() if task.preferred.get(name) != each.version}
    outcome["versions"], outcome["new"] = {name: each.version for name, each in chosen.items()}, list(new)
    outcome["download_bytes"] = sizes.total(new.values(), task.indexes, env)
    outcome["unbuilt"] = sources = [*translation.left_out, *unbuilt]
    if sources:
        outcome["unchecked"] = f"No index has a wheel of {', '.join(sources)}, so what that requires is not checked."
