"""What a preset `requires` of a host whatever the inventory overrides, and its `constraints` on pip."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...module_utils._base.errors import StackError
from ...module_utils._base.versions import satisfies
from ...module_utils._state.distributions import name_of
from . import cuda_rules
from .context import Context
from .steps import Step


def problems(context: Context) -> Iterator[StackError]:
    requires = context.declaration.preset.get("requires") or {}
    name = context.declaration.settings["preset"]
    python = context.version_of("python")
    if requires.get("python") and python and not _accepts(requires["python"], python):
        message = f"The preset {name} needs Python {requires['python']}, and this stack has {python}."
        yield StackError("wrong-python", message, "Change gpufleet_python, or choose another preset.")
    cuda = requires.get("cuda_version")
    release = cuda_rules.release_for(cuda, context) if cuda else None
    if cuda and release:
        # Its wheels are compiled already, so this host's compiler and C headers do not matter.
        for problem in cuda_rules.problems(cuda, release, context):
            if problem.id in ("driver-too-old", "unsupported-gpu-arch"):
                remedy = "Upgrade the driver, or choose" if problem.id == "driver-too-old" else "Choose"
                yield StackError(
                    problem.id,
                    f"The preset {name} brings wheels built for CUDA {cuda}. {problem.message}",
                    f"{remedy} another preset.",
                )


def constrain(step: Step, context: Context) -> None:
    """Limits what an old release left open, in the step that installs it. A package that is declared is left free."""
    for entry in context.declaration.preset.get("constraints") or ():
        if satisfies(_pinned_version(step, name_of(entry["name"])), entry["version"]):
            declared = {each for its in (*context.steps, step) for each in its.provides}
            needs = [need for need in entry["needs"] if f"pip:{name_of(need)}" not in declared]
            step.data["pip_constraints"] = [*step.data.get("pip_constraints", ()), *needs]


def _pinned_version(step: Step, name: str) -> str:
    args = step.request.args
    if step.request.resolver.module == "build_wheel" and name_of(args["name"] or "") == name:
        return args["version"] or ""
    listed = args["packages"] if step.request.resolver.module == "pip_packages" else ()
    pins = (re.search(r"==\s*([\d.]+)", each) for each in listed if name_of(each) == name)
    return next((pin[1] for pin in pins if pin), "")


def _accepts(versions: str, version: str) -> bool:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        return version in SpecifierSet(versions)
    except InvalidSpecifier:
        return False
