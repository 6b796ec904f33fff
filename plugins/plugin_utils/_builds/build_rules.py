"""Why a build would fail on a host, as far as a plan can tell."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping

from ...module_utils._base.errors import StackError
from ...module_utils._base.options import Args
from ...module_utils._build.downloads import finding
from ...module_utils._build.spec import Spec
from ...module_utils._facts.platforms.languages import HIP
from ...module_utils._tools.cuda_layout import STATIC, lacks_library
from .._planning import cuda_rules, platforms
from .._planning.context import Context
from .._planning.steps import Step
from .._planning.torch import rules

_COMPONENT_OF = {"mpicc": "mpi", "mpicxx": "mpi", "mpiexec": "mpi", "nvcc": "platform", "hipcc": "platform"}


def problems(spec: Spec, step: Step, context: Context) -> Iterator[StackError]:
    """`spec` is the step's build, or one that it depends on."""
    yield from _missing_sources(spec, context)
    yield from _missing_needs(spec, context, step.compiles_here)
    yield from _wrong_platform(spec, step.args, context)
    yield from _unsupported_targets(spec, step.args, context)
    yield from rules.of_missing_torch(spec, step.args, context)
    yield from rules.of_extension(spec, step.args, context)
    rules.warn_of_missing_targets(spec, context)
    if step.compiles_here:
        yield from rules.of_python(spec, step.args, context)


def _missing_sources(spec: Spec, context: Context) -> Iterator[StackError]:
    source = spec.source
    if not source.on_host and os.path.isabs(source.location) and not os.path.exists(source.location):
        remedy = "Correct the path, or set remote_src: true if it is on the host."
        yield StackError("source-missing", f"The controller has no {source.location}.", remedy)
    for download in finding.find(spec, None, context.facts["arch"]):
        if os.path.isabs(download.source.location) and not os.path.exists(download.source.location):
            message = f"The controller has no {download.source.location}, for {download}."
            yield StackError("source-missing", message, "Correct the path.")
    patches = [each["name"] for each in spec.patches if "text" not in each]
    for path in [source.location, *patches] if source.on_host else patches:
        if context.lacks_path(path):
            yield StackError("source-missing", f"This host has no {path}.", "Correct the path, or drop remote_src.")


def _missing_needs(spec: Spec, context: Context, compiles_here: bool) -> Iterator[StackError]:
    """What the probe was not asked about is left to the build, which checks again."""
    for need in spec.needs:
        if "component" in need and not _has_component(need["component"], context):
            message = f"Building {spec.name} needs {need['component']}, which this stack lacks."
            yield StackError("component-missing", message, "Declare it in the inventory.")
        if "cuda_library" in need and _toolkit_lacks(need["cuda_library"], spec, context):
            yield lacks_library(spec.name, need["cuda_library"], "the stack's CUDA toolkit")
        lacking = _lacking(need, context)
        if lacking and "apt" in need and compiles_here:
            what = f"{lacking}, which {spec.name} needs"
            yield from context.need_package(what, need["apt"], need.get("dnf", need["apt"]))
        elif lacking and compiles_here:  # With no package named, any step or requirement may bring it.
            context.warn(
                f"This host lacks {lacking}, which {spec.name} needs. Nothing in the plan is known to bring it."
            )


def _lacking(need: Mapping[str, str], context: Context) -> str | None:
    program, file = need.get("program"), need.get("file")
    if program and not context.facts["programs"].get(program, True):
        brought = context.provides(f"program:{program}") or context.provides(f"pip:{program}")
        return None if brought or _has_component(_COMPONENT_OF.get(program, program), context) else program
    return file if file and context.lacks_path(file) else None


def _toolkit_lacks(library: str, spec: Spec, context: Context) -> bool:
    """Only a toolkit that is put together from components can be judged from here."""
    step = None if spec.toolkit_home else context.step("cuda")
    inputs = step.wanted.inputs if step and step.wanted and step.wanted.present else {}
    in_parts = inputs.get("method") in ("pip", "conda") or (inputs.get("method") == "redist" and inputs["components"])
    if library.endswith(STATIC) and inputs.get("method") == "pip":
        return True
    part = library.replace(STATIC, "-static" if inputs.get("method") == "conda" else "")
    return bool(in_parts) and not any(part in name or name == "all" for name in inputs["components"])


def _has_component(name: str, context: Context) -> bool:
    if name in ("cuda", "rocm", "platform"):
        return _has_platform(context)
    return bool(context.version_of(name) or context.step(name))


def _has_platform(context: Context) -> bool:
    return bool(context.version_of("cuda") or platforms.found(context))


def _wrong_platform(spec: Spec, args: Args, context: Context) -> Iterator[StackError]:
    if not spec.uses_platform or (spec.toolkit_home and spec.toolkit_home not in context.facts["paths"]):
        return
    try:
        platform = platforms.of(args, context, spec.toolkit_home, spec.gpu_targets)
        if platform:
            platform.targets(spec.gpu_targets, ())
    except StackError as error:
        yield error
        return
    if spec.checks.get("device_code") and not (platform or spec.toolkit_home or _has_platform(context)):
        message = f"{spec.name} has GPU code, and this host has no toolkit to compile it."
        yield StackError("cuda-toolkit-not-found", message, "Declare gpufleet_cuda or gpufleet_platform.")


def _unsupported_targets(spec: Spec, args: Args, context: Context) -> Iterator[StackError]:
    platform = platforms.of_build(spec, args, context) if spec.checks.get("device_code") is not False else None
    release = cuda_rules.release_for(platform.version, context) if platform and platform.kind == "cuda" else None
    if not (platform and release):
        return
    has_hip = any(each.language is HIP for each in platforms.found(context))
    for target in (each for each in spec.gpu_targets if not (has_hip and each.startswith(HIP.target_prefix))):
        title, what = f"CUDA {platform.version}", f"the target of {spec.name}"
        yield from cuda_rules.cannot_compile(title, release, target, what, context)
