"""The last step of every plan, and the module `stack_environment`."""

from __future__ import annotations

from ...module_utils._base.options import Args
from ...module_utils._operations import environment
from ...module_utils._state.environment_files import decide_environment
from .context import Context
from .resolver import Resolver
from .steps import Step


class Environment(Resolver):
    module = "stack_environment"
    options = environment.OPTIONS

    def resolve(self, args: Args, context: Context) -> Step:
        unfinished = context.state["unfinished"]
        # Any other change writes the generated files as it goes, all but the login line.
        covered = any(step.change for step in context.steps) and args["login"] is None and not unfinished
        return Step(None, change=None if covered else decide_environment(unfinished, context.state["outdated"]))
