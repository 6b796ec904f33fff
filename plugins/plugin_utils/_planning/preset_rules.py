"""A preset's `constraints` on pip."""

from __future__ import annotations

from ...module_utils._base.versions import satisfies
from ...module_utils._facts.distributions import name_of
from .context import Context
from .resolver import Resolver
from .steps import Step


def constrain(step: Step, resolver: Resolver, context: Context) -> None:
    """Limits what an old release left open, in the step that installs it. A package that is declared is left free."""
    for entry in context.declaration.preset["constraints"] or ():
        if satisfies(resolver.pinned_version(step.args, name_of(entry["name"])), entry["version"]):
            declared = {each for its in (*context.steps, step) for each in its.provides}
            needs = [need for need in entry["needs"] if f"pip:{name_of(need)}" not in declared]
            step.pip_constraints += needs
