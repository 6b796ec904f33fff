"""Finds `gpufleet_*` variables that are neither a setting nor a component."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping

from ...module_utils._base.errors import StackError
from .._config.declaration import SETTINGS
from .resolver import Component


def unknown_variables(
    variables: Iterable[str], components: Mapping[str, Component]
) -> tuple[list[StackError], list[str]]:
    """A near miss is a problem. Any other unknown name may be the user's own, so it only gets a warning."""
    known, problems, warnings = [*SETTINGS, *components], [], []
    for variable in variables:
        name = variable[len("gpufleet_") :]
        if variable.startswith("gpufleet_") and name in known:
            continue
        close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.75)
        if close:
            message = f"There is no variable {variable}."
            problems.append(StackError("unknown-key", message, f"Did you mean gpufleet_{close[0]}?"))
        else:
            warnings.append(
                f"gpufleet does not know the variable {variable}, and ignores it.{_nested(name, components)}"
            )
    return problems, warnings


def _nested(name: str, components: Mapping[str, Component]) -> str:
    """Other collections have a variable for each option, such as `cuda_version`."""
    component, _unused, option = name.lower().partition("_")
    if option and component in components and components[component].kind is dict:
        return f" Options go inside their component, as in gpufleet_{component}: {{{option}: ...}}."
    return ""
