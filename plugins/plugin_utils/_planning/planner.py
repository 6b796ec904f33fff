"""Turns a declared stack, the catalog and a host's facts into steps and problems. It changes nothing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ...module_utils._base.errors import StackError
from ...module_utils._operations import environment as _environment
from ...module_utils._state.changes import decide, decide_environment
from .._config.declaration import Declaration
from .._config.inputs import Problems
from . import cluster_rules, preflight, preset_rules
from .context import Context
from .steps import Args, Questions, Request, Resolver, Step


class Environment(Resolver):
    module = "stack_environment"
    options = _environment.OPTIONS

    def resolve(self, args: Args, context: Context) -> Step:
        # Any other change writes the generated files as it goes, all but the login line.
        covered = any(step.change for step in context.steps) and args["login"] is None
        return Step(None, change=None if covered else decide_environment(context.state))


@dataclass
class Plan:
    steps: list[Step]
    unresolved: list[StackError]
    """Why some of the declaration did not become steps."""
    foreseen: list[StackError]
    """Why steps would fail."""
    warnings: list[str]

    @property
    def problems(self) -> list[StackError]:
        return list({error.message: error for error in [*self.unresolved, *self.foreseen]}.values())


def questions_for(requests: Iterable[Request]) -> Questions:
    questions = Questions()
    for request in requests:
        args = request.args
        questions.paths += filter(None, [args["work_dir"], args.get("remote_src") and args.get("src")])
        environment = [args.get("environment_scripts"), args.get("environment_modules")]
        if any(environment) and environment not in questions.environments:
            questions.environments.append(environment)
        questions.paths += filter(None, [(args.get("platform") or {}).get("path")])
        questions.toolkits += filter(None, [(args.get("platform") or {}).get("path")])
        request.resolver.ask(args, questions)
        if request.role == "mpi":
            cluster_rules.ask_srun(questions)
    return questions


def _must_wait(step: Step, context: Context) -> bool:
    """While a whole stack is only staged, nothing that running jobs may be using is replaced or removed."""
    if not (context.declaration.settings["activate"] is False and step.wanted and step.change):
        return False
    return step.change.action == "remove" or (step.change.action == "reinstall" and step.wanted.id in ("python", "pip"))


def _settle(step: Step, context: Context) -> None:
    preset_rules.constrain(step, context)
    if step.wanted:
        step.change = step.change or decide(step.wanted, context.state)
    if _must_wait(step, context):
        context.warn(f"{step.component} changes in place, so it cannot be staged, and is left as it is.")
        step.name, step.wanted, step.change = step.component, None, None


def make_plan(declaration: Declaration, requests: Iterable[Request], facts: Mapping[str, Any]) -> Plan:
    context = Context(declaration, facts)
    unresolved = [*declaration.problems, *(StackError(**problem) for problem in facts["problems"])]
    foreseen: list[StackError] = []
    for request in requests:
        try:
            resolved = request.resolver.resolve(request.args, context)
            for step in (*resolved.first, resolved):
                step.request = request
                _settle(step, context)
                if step.change:
                    foreseen += preflight.of_step(step, context)
                context.steps.append(step)
        except StackError as error:
            unresolved.append(error)
        except Problems as problems:
            unresolved += problems.errors
    foreseen += preflight.of_host([step for step in context.steps if step.change], context)
    foreseen += preset_rules.problems(context)
    ignored = [error for error in foreseen if error.id in declaration.settings["ignore_problems"]]
    warnings = [*declaration.warnings, *context.warnings, *(f"Ignored as asked: {error.message}" for error in ignored)]
    return Plan(context.steps, unresolved, [error for error in foreseen if error not in ignored], warnings)
