"""Whether an extension can be compiled. The plan asks, and the build asks again once it has seen the source."""

from __future__ import annotations

from .._base.errors import StackError
from .._base.versions import fields, series
from .._facts.platforms.description import Platform
from .._facts.torch_builds import CPU, TorchBuild

_FIRST_ON_PIP = (13,)


def mismatch(name: str, torch: TorchBuild, platform: Platform, fitting_torch: str = "") -> StackError | None:
    """Why `platform` cannot compile the GPU code of the extension `name`. `fitting_torch` tells how to get one."""
    toolkit = f"{platform.traits.title} {platform.version}"
    other_torch = fitting_torch or f"install a build of torch for {toolkit}"
    built = f"{name} is compiled with {toolkit}, against {torch}, which is built for {torch.platform_title}."
    if torch.kind == CPU:
        return StackError("torch-cpu-only", built, f"To compile GPU code, {other_torch}.")
    if not torch.is_for(platform):
        return StackError("torch-wrong-platform", built, f"For this platform, {other_torch}.")
    if torch.has_major_version_of(platform):
        return None
    how = "name it in gpufleet_platform"
    if platform.kind == "cuda":
        method = "" if fields(torch.release) >= _FIRST_ON_PIP else " and method: redist"
        how = f'declare gpufleet_cuda with version: "{series(torch.release)}"{method}'
    remedy = f"Use {torch.platform_title} ({how}), or {other_torch}."
    return StackError("cuda-torch-mismatch", f"{built} Their major versions must agree.", remedy)
