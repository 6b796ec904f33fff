"""Whether a host can run its PyTorch, and compile extensions of it."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ansible import constants

from ....module_utils._base import archives
from ....module_utils._base.errors import StackError
from ....module_utils._base.options import Args
from ....module_utils._base.versions import series
from ....module_utils._build.build_files import BuildFiles
from ....module_utils._build.spec import Spec
from ....module_utils._build.torch_rules import mismatch
from ....module_utils._components.python.install import Payload as PythonPayload
from ....module_utils._facts.platforms.kinds import KINDS
from ....module_utils._facts.torch_builds import CPU, TorchBuild
from .. import cuda_rules, platforms
from ..context import Context
from . import planned, published


def of_host(torch: TorchBuild, context: Context) -> Iterator[StackError]:
    if torch.kind == CPU:
        return
    built = f"{torch} is built for {torch.platform_title}"
    if needed := published.needed_driver(torch, context):
        message = f"{built}, which needs driver {needed} or later. This host has {cuda_rules.driver_version(context)}."
        remedy = f"Upgrade the driver, or {published.advice(torch, torch.kind, context)}."
        yield StackError("torch-driver-too-old", message, remedy)
    if gpus := published.gpus_left_out(torch, context):
        message = f"{built}, and has no code for this host's {' and '.join(gpus)}."
        yield StackError("torch-gpu-unsupported", message, _sentence(published.advice(torch, torch.kind, context)))
    # A graphics chip whose architecture nothing tells is not there to compute.
    vendors = {gpu["vendor"] for gpu in context.facts["gpus"] if gpu["arch"] or gpu["vendor"] != "amd"}
    kinds = [name for name, kind in KINDS.items() if kind.gpu_vendor in vendors]
    if kinds and torch.kind not in kinds and (torch.stock or torch.kind not in ("cuda", "rocm")):
        platform = next((each for each in platforms.found(context) if each.kind == kinds[0]), None)
        message = f"{built}, and this host's GPUs need one for {KINDS[kinds[0]].title}."
        remedy = _sentence(published.advice(torch, kinds[0], context, platform))
        yield StackError("torch-gpu-unsupported", message, remedy)


def of_extension(spec: Spec, args: Args, context: Context) -> Iterator[StackError]:
    """What cannot be told from here is a warning. The build checks again, before it compiles."""
    coming, expected = planned.of(context, args.get("python")), spec.checks.get("device_code")
    platform = platforms.of_build(spec, args, context)
    if not (coming and platform) or spec.kind != "wheel" or spec.isolated or expected is False or spec.name == "torch":
        return
    torch, asked = coming.build, bool(spec.gpu_targets or expected)
    error = mismatch(spec.name, torch, platform, published.advice(torch, platform.kind, context, platform))
    if not error or (torch.kind == CPU and not asked):
        return
    fitting = next(
        (each for each in platforms.found(context) if each.kind == "cuda" and not mismatch(spec.name, torch, each)),
        None,
    )
    if fitting:
        error = StackError(error.id, error.message, f"{error.remedy} Or set cuda_home: {fitting.home}, which fits.")
    is_extension = _compiles_kernels_for_torch(spec)
    if is_extension and coming.is_certain:
        yield error
    elif is_extension is not False:
        doubt = "If it is a PyTorch extension with GPU code" if coming.is_certain else "If that is the torch that comes"
        context.warn(f"{error.message} {doubt}, its build will stop. {error.remedy}")


def of_missing_torch(spec: Spec, args: Args, context: Context) -> Iterator[StackError]:
    if {"python": "torch"} in spec.needs and planned.is_absent(context, args.get("python")):
        message = f"{spec.name} is compiled against torch, and {args.get('python') or 'this stack'} has none."
        yield StackError("torch-missing-in-build", message, "Install torch there, as by adding it to gpufleet_pip.")


def warn_of_missing_targets(spec: Spec, context: Context) -> None:
    platform = context.version_of("cuda") or any(not each.traits.fixed_targets for each in platforms.found(context))
    has_targets = spec.gpu_targets or any(gpu["arch"] for gpu in context.facts["gpus"])
    if _is_released_extension(spec) and platform and not has_targets:
        context.warn(
            f"This host has no GPU and {spec.name} has no gpu_targets, so it may compile for many GPUs or for none."
        )


def of_python(spec: Spec, args: Args, context: Context) -> Iterator[StackError]:
    """Distributions leave Python.h to a package of its own."""
    step = context.step("python")
    coming = step.payload_as(PythonPayload).get("base") if step else None
    stacks = coming or (None if context.will_replace("python") else context.facts["stack_python"])
    python = context.facts["interpreters"].get(args["python"]) if args.get("python") else stacks
    brought = any(
        re.fullmatch(r"package:python[\d.]*-dev(el)?", name) for each in context.steps for name in each.provides
    )
    needs_them = _is_released_extension(spec) or any("headers" in need for need in spec.needs)
    if needs_them and python and not (python["headers"] or brought):
        name = f"python{series(python['version'])}"
        yield from context.need_package(f"Python's headers, which {spec.name} needs", f"{name}-dev", f"{name}-devel")


def _is_released_extension(spec: Spec) -> bool:
    return "torch" in spec.against and spec.source.kind == "sdist"


def _compiles_kernels_for_torch(spec: Spec) -> bool | None:
    """None where only the host will see the source."""
    if "torch" in spec.against and (spec.gpu_targets or spec.checks.get("device_code")):
        return True
    path = Path(spec.source.location)
    if spec.source.on_host or not (path.is_absolute() and path.exists()):
        return True if spec.gpu_targets and "torch" in spec.name else None
    with tempfile.TemporaryDirectory(dir=constants.DEFAULT_LOCAL_TMP) as folder:
        if path.is_file():
            archives.unpack(path, Path(folder), strip_top=True)
            path = Path(folder)
        has_kernels = any(next(path.rglob(pattern), None) for pattern in ("*.cu", "*.hip"))
        return has_kernels and ("torch" in spec.against or BuildFiles(path).uses_torch)


def _sentence(advice: str) -> str:
    return f"{advice[0].upper()}{advice[1:]}."
