"""The build of PyTorch that an environment will have once `gpufleet_pip` is applied."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ....module_utils._base.versions import satisfies, series
from ....module_utils._facts import torch_builds
from ....module_utils._facts.torch_builds import TorchBuild
from ....module_utils._operations.probe import PythonFacts
from .. import cuda_rules, pip_outcomes
from ..context import Context
from . import published

_PINNED = re.compile(
    r"\s*torch\s*(?:\[.*\])?\s*(?:===?\s*|@.*/torch-)v?(\d[\w.!]*?(?:(?:\+|%2B)[\w.]+)?)(?:\.\*|[-;\s].*)?", re.I
)


class Planned(NamedTuple):
    build: TorchBuild
    is_new: bool = False
    is_certain: bool = True
    """False where no index was asked, and the build is what a plain `pip install` of that version gives."""


def of(context: Context, python: str | None = None) -> Planned | None:
    """In the interpreter that an option `python` names, or in the stack's. None without torch, or if nothing tells."""
    outcomes = [each for each in pip_outcomes.of_host(context.facts).values() if each["environment"] == (python or "")]
    for outcome in reversed(outcomes):
        if outcome["problem"]:
            return None
        if "torch" in outcome["new"]:
            build = _resolved(outcome["versions"], context)
            return Planned(build, is_new=True) if build else None
    installed = _installed(context, python)
    declared = None if any("torch" in each["versions"] for each in outcomes) else _declared(context, python)
    if not declared or (installed and _meets(installed, declared)):
        return Planned(installed) if installed else None
    if build := torch_builds.labelled(declared):
        return Planned(build, is_new=True)
    usual = published.default_build(declared, context)
    return Planned(usual, is_new=True, is_certain=False) if usual else None


def is_absent(context: Context, python: str | None) -> bool:
    """Whether it is certain that the steps so far leave that environment without torch."""
    for step in (each for each in context.steps if each.change and (each.component == "pip" or each.build)):
        outcome = (
            pip_outcomes.of_host(context.facts).get(pip_outcomes.key(step.args)) if step.component == "pip" else None
        )
        if not outcome or outcome["problem"] or outcome["unchecked"] or "torch" in outcome["versions"]:
            return False
    described = _interpreter(context, python)
    return not described or described["torch"] is None


def for_toolkit(context: Context) -> TorchBuild | None:
    """The CUDA build that the stack's toolkit should suit: the stack's own, else that of a Python that is named."""
    named = (entry.get("python") for name in ("wheels", "pip") for entry in _entries(context, name))
    planned = filter(None, (of(context, python) for python in (None, *map(str, filter(None, named)))))
    return next((each.build for each in planned if each.build.kind == "cuda" and each.build.release), None)


def _resolved(versions: Mapping[str, str], context: Context) -> TorchBuild | None:
    """Without a label, NVIDIA's packages that come with it tell its CUDA."""
    version = versions["torch"]
    labelled = torch_builds.labelled(version)
    runtime = next((each for name, each in versions.items() if re.fullmatch(r"nvidia-cuda-runtime(-cu\d+)?", name)), "")
    by_runtime = [name for name, row in cuda_rules.releases(context).items() if row["cudart"] == runtime]
    release = ".".join(versions.get("cuda-toolkit", "").split(".")[:3]) or "".join(by_runtime[-1:]) or series(runtime)
    if labelled:
        return (
            replace(labelled, release=release)
            if labelled.kind == "cuda" and series(release) == labelled.release
            else labelled
        )
    return TorchBuild(version, "cuda", release, stock=True) if release else None


def _interpreter(context: Context, python: str | None) -> PythonFacts | None:
    """None for a venv that is yet to be made."""
    declared = context.declaration.value("python")
    name = python or (declared.get("interpreter") if isinstance(declared, Mapping) else None)
    if name:
        return context.facts["interpreters"].get(str(name))
    return None if context.will_replace("python") else context.facts["stack_python"]


def _installed(context: Context, python: str | None) -> TorchBuild | None:
    described = _interpreter(context, python)
    return TorchBuild(**described["torch_build"]) if described and described["torch_build"] else None


def _declared(context: Context, python: str | None) -> str | None:
    """The version that `gpufleet_pip` pins."""
    pins = []
    for entry in _entries(context, "pip"):
        listed = entry.get("packages") or entry.get("name") or []
        if (entry.get("python") or None) == python and entry.get("state") != "absent":
            pins += [_PINNED.fullmatch(str(each)) for each in (listed if isinstance(listed, list) else [listed])]
    return next((re.sub("(?i)%2B", "+", pin[1]) for pin in reversed(pins) if pin), None)


def _meets(installed: TorchBuild, declared: str) -> bool:
    if "+" in declared:
        return installed.version == declared
    return satisfies(installed.version.partition("+")[0], declared)


def _entries(context: Context, component: str) -> Iterator[Mapping[str, object]]:
    value = context.declaration.value(component)
    for entry in value if isinstance(value, list) else ():
        yield entry if isinstance(entry, Mapping) else {"name": entry}
