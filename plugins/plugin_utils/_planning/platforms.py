"""The platform that a step will work with, as far as the plan can tell."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...module_utils._base.errors import StackError
from ...module_utils._base.versions import series
from ...module_utils._build.spec import Spec
from ...module_utils._facts.platforms.description import Platform
from ...module_utils._facts.platforms.discovery import choose
from .context import Context
from .steps import Questions, Step

_SYSTEM_CUDA = "/usr/local/cuda"


def ask(questions: Questions, home: str | None) -> None:
    """Has the probe look at the folder that an option such as `cuda_home` or `rocm_path` names."""
    if home:
        questions.toolkits.append(home)
        questions.paths.append(home)


def found(context: Context) -> list[Platform]:
    """What earlier steps bring or adopt, as `data["platform"]`, and then what the host has."""
    coming = [step.data["platform"] for step in reversed(context.steps) if step.data.get("platform")]
    return list(dict.fromkeys(Platform(**each) for each in (*coming, *context.facts.get("platforms", ()))))


def of(
    args: Mapping[str, Any], context: Context, home: str | None = None, targets: Sequence[str] | None = None
) -> Platform | None:
    """None also where the stack's own CUDA toolkit is the platform: ask `context.version_of("cuda")` about that."""
    declared = {"path": home} if home else dict(args.get("platform") or {})
    if context.version_of("cuda") and not declared.get("path") and declared.get("kind") in (None, "cuda"):
        return None
    if declared.get("path"):
        declared["path"] = context.facts["paths"][declared["path"]]["real_path"]
        if "/gpufleet/store/" in declared["path"]:
            return None
    return choose(found(context), declared, context.facts["gpus"], targets)


def of_build(spec: Spec, args: Mapping[str, Any], context: Context) -> Platform | None:
    """Also the stack's own CUDA toolkit, of which only the version is known."""
    if not spec.uses_platform or (spec.toolkit_home and spec.toolkit_home not in context.facts["paths"]):
        return None
    try:
        other = of(args, context, spec.toolkit_home, spec.gpu_targets)
    except StackError:  # Another check reports it.
        return None
    own = None if spec.toolkit_home else context.version_of("cuda")
    return other or (Platform("cuda", "", series(own), "", own) if own else None)


def host_compiler(context: Context) -> Iterator[StackError]:
    """Every vendor's compiler takes the C++ library from the host's."""
    if not context.facts["compilers"].keys() - {"gcc"}:
        yield from context.need_package("a C++ compiler", apt="g++", dnf="gcc-c++")


def cuda_links(args: Mapping[str, Any]) -> list[str]:
    """The links that installing a CUDA toolkit may move, for the probe to follow."""
    return list(dict.fromkeys([_SYSTEM_CUDA, f"{args['prefix'] or '~/.local/opt'}/cuda"]))


def borrowed_cuda_link(step: Step, context: Context) -> Iterator[StackError]:
    """A `cuda` link that leads into another vendor's SDK is how that host's software finds its runtime."""
    assert step.wanted
    moved = [f"{context.facts['prefix']['path']}/cuda"] if step.wanted.activate else []
    if context.facts["root"] and step.request.resolver.module == "cuda_runfile":
        moved.append(_SYSTEM_CUDA)  # NVIDIA's installer does that, wherever it installs.
    for link in (context.facts["paths"][name] for name in cuda_links(step.request.args)):
        for platform in found(context):
            if (
                platform.kind != "cuda"
                and link["path"] in moved
                and link["real_path"] in (platform.home, platform.path)
            ):
                yield StackError(
                    "not-ours",
                    f"{link['path']} leads to the {platform}, and is never repointed.",
                    "Declare no gpufleet_cuda for this host: the SDK brings its own nvcc.",
                )
