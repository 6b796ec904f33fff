"""A preset's `constraints` and `as_of`, for pip."""

from __future__ import annotations

from ...module_utils._base.options import NO_DATE
from ...module_utils._base.versions import satisfies
from ...module_utils._facts.distributions import name_of
from .context import Context
from .resolver import Resolver
from .steps import Step


def day_of(own: str | None, context: Context, takes_presets: bool) -> str:
    """The day that an entry's packages are resolved as of. Empty for the newest."""
    day = own or (takes_presets and context.declaration.preset["as_of"]) or ""
    return "" if day == NO_DATE else day


def constrain(step: Step, resolver: Resolver, context: Context) -> None:
    """Limits what an old release left open, in the step that installs it. A package that is declared is left free."""
    for entry in context.declaration.preset["constraints"] or ():
        if satisfies(resolver.pinned_version(step.args, name_of(entry["name"])), entry["version"]):
            declared = {each for its in (*context.steps, step) for each in its.provides}
            needs = [need for need in entry["needs"] if f"pip:{name_of(need)}" not in declared]
            step.pip_constraints += needs
    for each in step.downloads.pip:
        each.of_preset = step.pip_constraints
