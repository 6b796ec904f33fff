"""Resolves the steps of `gpufleet_pip` that would change a host, so that the plan can judge them."""

from __future__ import annotations

import collections
from collections.abc import Mapping, Sequence
from pathlib import Path

from ansible import constants

from ....module_utils._base.errors import Problem
from ....module_utils._facts.distributions import name_of
from ....module_utils._operations.probe import Facts
from ....module_utils._state import python_packages
from ..._packages import peers, sizes, supplying, surveying
from ..._packages.resolution import Resolution, Resolving, Sequential
from ..._planning import pip_outcomes
from ..._planning.pip_outcomes import Outcome
from ..._planning.resolver import Request, StepsOf
from ..._planning.steps import Step
from ..._transport.host import Host, WorkFailed
from ..._transport.store import Store

_REDIRECTING = ("target", "prefix", "root")


def look_up(requests: Sequence[Request], facts: Facts, host: Host, steps_of: StepsOf) -> None:
    """For a converged host it calls neither the host nor an index."""
    own = [each for each in requests if each.resolver.module in ("python_env", "pip_packages")]
    steps = steps_of(own) if any(each.resolver.module == "pip_packages" for each in own) else []
    if not any(map(_installs, steps)):
        _tell_peers(steps, facts)
        return
    steps = steps_of(requests)
    changing = [step for step in steps if _installs(step) and _python(step, steps, facts)[1] and not facts["problems"]]
    if not changing:
        return
    pythons = [_python(step, steps, facts) for step in changing]
    questions = [
        surveying.question(step.downloads.pip[0], python, step.args)
        for step, (python, _unused) in zip(changing, pythons, strict=True)
    ]
    surveys = surveying.ask(host, changing[0].args, changing[0].draft, questions)
    outcomes: dict[str, Outcome] = {}
    environments: dict[str, Sequential] = collections.defaultdict(Sequential)
    for step, (python, version), survey in zip(changing, pythons, surveys, strict=True):
        [need], name = step.downloads.pip, step.args["python"] or ""
        resolving = Resolving(host.store, step.args, Path(constants.DEFAULT_LOCAL_TMP))
        survey["python"] = version
        resolution = environments[name].resolve(
            resolving, supplying.with_peers(need, survey, [host.store.folder]), survey
        )
        if resolution["refused"]:
            resolution["problem"] = _refusal(host, step, python)
        for warning in resolution["warnings"]:
            host.warn(f"{step.where}: {warning}")
        for setting in filter(survey["settings"].get, _REDIRECTING):
            host.warn(f"pip's setting {setting} is passed over, so that packages go into the declared Python.")
        outcomes[pip_outcomes.key(step.args)] = _outcome(resolution, name, resolving.environment(survey["settings"]))
    pip_outcomes.add_to(facts, outcomes)


def _installs(step: Step) -> bool:
    return bool(step.component == "pip" and step.change and step.change.action == "install")


def _tell_peers(steps: Sequence[Step], facts: Facts) -> None:
    """What this host has, for the new hosts of the same run."""
    receipt, python = facts["stack"]["receipts"].get("pip"), facts["stack"]["receipts"].get("python")
    asked = [
        text for step in steps if step.wanted and step.wanted.id == "pip" for text in step.downloads.pip[0].requirements
    ]
    if receipt and python and asked:
        versions = python_packages.versions(receipt["details"])
        peers.remember(Path(constants.DEFAULT_LOCAL_TMP), python["version"], facts["arch"], asked, versions)


def _python(step: Step, steps: Sequence[Step], facts: Facts) -> tuple[str | None, str]:
    """The interpreter that a step installs into, if that exists yet, and its version."""
    named = facts["interpreters"].get(step.args["python"])
    stack = next((each for each in steps if each.component == "python"), None)
    if stack and stack.wanted and not named and _replaces_python(stack, facts):
        return stack.wanted.inputs.get("interpreter") or None, stack.wanted.version or ""
    draft = facts["stack"].get("draft")
    is_drafted = draft and step.draft and step.draft["token"] == draft["token"]
    python = named or (facts.get("next_python") if is_drafted else facts["stack_python"])
    return (python["executable"], python["version"]) if python else (None, "")


def _replaces_python(step: Step, facts: Facts) -> bool:
    if step.change and step.change.action == "activate":
        return "python" in facts["stack"]["staged"] and not step.is_drafted
    return bool(step.change and step.change.action != "repair" and not step.waits_beside(facts["stack"]))


def _refusal(host: Host, step: Step, python: str | None) -> Problem | None:
    """None if the host has credentials that the controller lacks."""
    [need] = step.downloads.pip
    try:
        surveying.ask(
            host, step.args, step.draft, [surveying.question(need, python, step.args, name_of(need.requirements[0]))]
        )
    except WorkFailed as failure:
        return failure.to_dict()
    return None


def _outcome(resolution: Resolution, environment: str, env: Mapping[str, str]) -> Outcome:
    chosen = resolution["packages"] or {}
    new = {name: each for name, each in chosen.items() if each["kind"] != "installed"}
    notes = Store(constants.DEFAULT_LOCAL_TMP, None, lambda message: None)
    return {
        "environment": environment,
        "versions": {name: each["version"] for name, each in chosen.items()},
        "new": list(new),
        "files": {name: {"version": each["version"], "sha256": each["sha256"]} for name, each in new.items()},
        "unbuilt": [*resolution["left"], *(name for name, each in new.items() if each["kind"] == "sdist")],
        "download_bytes": notes.once_a_run(new, lambda: sizes.total(new.values(), env)),
        "problem": resolution["problem"],
        "unchecked": "" if resolution["problem"] else resolution["unchecked"],
    }
