"""The builds that PyTorch publishes, and which of them a host can run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ....module_utils._base import gpu_targets
from ....module_utils._base.versions import fields, series
from ....module_utils._facts import torch_builds
from ....module_utils._facts.platforms.description import Platform
from ....module_utils._facts.platforms.kinds import KINDS
from ....module_utils._facts.torch_builds import TorchBuild
from .. import cuda_rules
from ..context import Context

_INDEX = "https://download.pytorch.org/whl"


def default_build(version: str, context: Context) -> TorchBuild | None:
    rows = (row for row in _rows(context) if row["series"] == series(version) and row["default"])
    return next((replace(_build(row), version=version) for row in rows), None)


def gpus_left_out(torch: TorchBuild, context: Context) -> list[str]:
    """The host's GPUs of this build's vendor that it has no code for, as far as the catalog knows."""
    rows = (row for row in _rows(context) if (row["series"], row["build"]) == (series(torch.version), torch.label))
    row = next(rows, None) if torch.stock else None
    if not (row and row["architectures"]):
        return []
    held = gpu_targets.parse([row["architectures"]])

    def is_served(arch: str) -> bool:
        number = gpu_targets.number(arch)
        if not number:
            return arch.partition(":")[0] in held
        return bool(gpu_targets.best_match(arch, held) or (row["ptx"] and int(row["ptx"]) <= number))

    own = (gpu for gpu in context.facts["gpus"] if gpu["vendor"] == KINDS[torch.kind].gpu_vendor)
    left_out = (gpu for gpu in own if gpu["arch"] and not is_served(gpu["arch"]))
    return list(dict.fromkeys(f"{gpu['name'] or 'GPU'} ({gpu['arch']})" for gpu in left_out))


def needed_driver(torch: TorchBuild, context: Context) -> str | None:
    """If the host's is older."""
    release = cuda_rules.release_for(torch.release, context) if torch.kind == "cuda" else None
    return release["min_driver"] if release and cuda_rules.driver_is_too_old(release, context) else None


def advice(torch: TorchBuild, kind: str, context: Context, platform: Platform | None = None) -> str:
    """How to get a build for this kind of platform that the host runs, and that `platform` compiles for."""
    if KINDS[kind].vendor_labels:
        label = f"+{platform.label}" if platform else "+LABEL"
        return f"declare the vendor's build for the {KINDS[kind].title} in gpufleet_pip, as in torch==VERSION{label}"
    own = fields(torch.version)[:2]

    def nearness(build: TorchBuild) -> tuple[object, ...]:
        its = fields(build.version)[:2]
        same_release = bool(platform and series(platform.version) == build.release)
        return its == own, its > own, -abs(its[1] - sum(own[1:])), same_release, fields(build.release)

    best = max(_fitting(kind, context, platform), key=nearness, default=None)
    if not best:
        return "build torch from its source, since no build that PyTorch publishes fits"
    version = torch.version.partition("+")[0] if fields(best.version)[:2] == own else f"{series(best.version)}.*"
    return f'declare {{name: "torch=={version}", index_url: "{_INDEX}/{best.label}"}} in gpufleet_pip'


def _fitting(kind: str, context: Context, platform: Platform | None) -> Iterator[TorchBuild]:
    for build in map(_build, _rows(context)):
        runs = build.kind == kind and not (gpus_left_out(build, context) or needed_driver(build, context))
        if runs and (not platform or build.has_major_version_of(platform)):
            yield build


def _rows(context: Context) -> list[dict[str, str]]:
    return context.catalog.table("torch", "series", "build") if context.facts["arch"] == "x86_64" else []


def _build(row: Mapping[str, str]) -> TorchBuild:
    version = f"{row['series']}+{row['build']}"
    return torch_builds.labelled(version) or TorchBuild(version, torch_builds.CPU)
