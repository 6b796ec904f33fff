"""The platform that a step will work with, as far as the plan can tell."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...module_utils._base.errors import StackError
from ...module_utils._base.options import Args
from ...module_utils._base.versions import series
from ...module_utils._build.spec import Spec
from ...module_utils._facts.platforms.choice import DeclaredPlatform, choose, declared_platform
from ...module_utils._facts.platforms.description import Platform
from ...module_utils._state.wanted import Wanted
from .context import Context
from .questions import Questions
from .steps import Step

_SYSTEM_CUDA = "/usr/local/cuda"


def add_questions(questions: Questions, home: str | None) -> None:
    """Has the probe look at the folder that an option such as `cuda_home` or `rocm_path` names."""
    if home:
        questions.toolkits.append(home)
        questions.paths.append(home)


def found(context: Context) -> list[Platform]:
    """What earlier steps bring or adopt, and then what the host has."""
    coming = [step.platform for step in reversed(context.steps) if step.platform]
    return list(dict.fromkeys([*coming, *(Platform(**each) for each in context.facts["platforms"])]))


def declared(args: Args, context: Context, home: str | None) -> DeclaredPlatform:
    return declared_platform(args, home, lambda path: context.facts["paths"][path]["real_path"])


def of(args: Args, context: Context, home: str | None = None, targets: Sequence[str] | None = None) -> Platform | None:
    """None also where the stack's own CUDA toolkit is the platform: ask `context.version_of("cuda")` about that."""
    asked = declared(args, context, home)
    is_default = context.version_of("cuda") and not asked["path"] and asked["kind"] in (None, "cuda")
    if is_default or "/gpufleet/store/" in (asked["path"] or ""):
        return None
    return choose(found(context), asked, context.facts["gpus"], targets)


def of_build(spec: Spec, args: Args, context: Context) -> Platform | None:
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


def cuda_links(args: Args) -> list[str]:
    """The links that installing a CUDA toolkit may move, for the probe to follow."""
    return list(dict.fromkeys([_SYSTEM_CUDA, f"{args['prefix'] or '~/.local/opt'}/cuda"]))


def borrowed_cuda_link(step: Step, context: Context) -> Iterator[StackError]:
    """A `cuda` link that leads into another vendor's SDK is how that host's software finds its runtime."""
    assert step.wanted
    moved = [f"{context.facts['prefix']['path']}/cuda"] if step.wanted.activate else []
    if context.facts["root"] and step.module == "cuda_runfile":
        moved.append(_SYSTEM_CUDA)  # NVIDIA's installer does that, wherever it installs.
    for link in (context.facts["paths"][name] for name in cuda_links(step.args)):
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


def can_be_staged(wanted: Wanted, context: Context) -> bool:
    """A platform can wait beside the one in use, unless it takes that one's folder."""
    receipt = context.state["receipts"].get(wanted.id)
    return not (receipt and receipt["active"]) or receipt["inputs"]["platform_path"] != wanted.inputs["platform_path"]
