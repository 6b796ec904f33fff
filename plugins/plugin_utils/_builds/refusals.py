"""A recipe's `refuse` rules: the options, targets and compilers that the project would reject or ignore."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping

from ...module_utils._base.errors import StackError
from ...module_utils._base.gpu_targets import machine_code
from ...module_utils._base.redact import redact_text
from ...module_utils._build.spec import Refusal, Spec
from ...module_utils._facts.platforms.languages import CUDA
from .._planning import platforms
from .._planning.context import Context
from .._planning.steps import Step
from .recipe_versions import holds

RANGES = ("gcc", "cuda", "python")
CONDITIONS = ("matching", "source", "target", *RANGES)


def of_declaration(spec: Spec) -> Iterator[StackError]:
    """Those that hold on every host."""
    for rule in filter(_is_unconditional, spec.refuse):
        yield from _if_it_holds(rule, spec, {}, [])


def of_host(spec: Spec, step: Step, context: Context, python: str) -> Iterator[StackError]:
    rules = [rule for rule in spec.refuse if not _is_unconditional(rule)]
    if not (rules and step.compiles):
        return
    platform, targets = platforms.of_build(spec, step.args, context), spec.gpu_targets if spec.uses_platform else []
    versions = {
        "python": python,
        "cuda": platform.language_version if platform and platform.language is CUDA else "",
        "gcc": _gcc(spec, context) if step.compiles_here else "",
    }
    if platform and not targets:
        targets = platform.targets(None, context.facts["gpus"])
    for rule in rules:
        for error in _if_it_holds(rule, spec, versions, targets):
            if rule.get("warn"):
                context.warn(f"{error.message} {error.remedy}".strip())
            else:
                yield error


def compiler_of(spec: Spec) -> str:
    return spec.env.get("CXX") or "g++"


def _gcc(spec: Spec, context: Context) -> str:
    name = compiler_of(spec)
    is_chosen_otherwise = any("CMAKE_CXX_COMPILER=" in word for word in spec.cmake_args)
    return "" if "clang" in os.path.basename(name) or is_chosen_otherwise else context.facts["compilers"].get(name, "")


def _is_unconditional(rule: Refusal) -> bool:
    return not (rule.get("warn") or rule.keys() & {"target", *RANGES})


def _if_it_holds(rule: Refusal, spec: Spec, versions: Mapping[str, str], targets: list[str]) -> Iterator[StackError]:
    words = [*spec.cmake_args, *(f"{name}={value}" for name, value in spec.env.items())]
    matches = [word for word in words if "matching" in rule and re.search(rule["matching"], word)]
    refused = [target for target in map(machine_code, targets) if re.fullmatch(rule.get("target", ""), target)]
    if (
        ("matching" not in rule or matches)
        and rule.get("source", spec.source.kind) == spec.source.kind
        and ("target" not in rule or refused)
        and all(holds(str(value), versions[name]) for name, value in rule.items() if name in RANGES)
    ):
        values = {**versions, "target": ", ".join(refused), "version": spec.known_version}
        values["argument"] = redact_text(" ".join(matches))

        def filled(text: str) -> str:
            return re.sub(r"\{(\w+)\}", lambda match: values.get(match.group(1), match.group()), text)

        yield StackError("refused-by-recipe", filled(rule["message"]), filled(rule.get("remedy", "")))
