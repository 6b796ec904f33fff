"""The CUDA toolkit for a build on this machine that names none: one that the shell has, else one to be fetched."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .._collection import (
    CUDA,
    Catalog,
    Platform,
    TorchBuild,
    current_platform,
    discovery,
    fields,
    gpu_targets,
    interpreters,
    recipes,
    series,
    torch_builds,
)


class Toolkit(NamedTuple):
    home: str
    fetch: dict[str, object] | None = None
    """The options of the `cuda_toolkit` task that puts it there."""


class Needs(NamedTuple):
    torch: TorchBuild | None
    targets: list[str]
    libraries: list[str]


def needs(python: str, targets: Sequence[str], recipe: Path | None) -> Needs | None:
    """None if the build is not known to have code for NVIDIA's GPUs."""
    described = interpreters.describe(python, os.environ)
    torch = torch_builds.installed(described["torch"]) if described else None
    read = recipes.load(recipe) if recipe else {}
    declared = gpu_targets.parse(targets)
    has_gpu = not declared and any(gpu["vendor"] == "nvidia" for gpu in current_platform.gpus(os.environ))
    for_cuda = torch if torch and torch.kind == "cuda" and not read.get("isolated") else None
    asked = any(map(gpu_targets.number, declared)) if declared else read.get("checks", {}).get("device_code")
    if not (asked or (has_gpu and for_cuda)) or (
        not declared and torch and torch.kind not in ("cuda", torch_builds.CPU)
    ):
        return None
    return Needs(for_cuda, declared, [need["cuda_library"] for need in read.get("needs", ()) if "cuda_library" in need])


def choose(needs: Needs, catalog: Catalog, work_dir: Path) -> Toolkit | None:
    """None leaves the choice to the build, which says what is wrong if it has none."""
    found = [each for each in discovery.find_all(os.environ) if each.language is CUDA or not needs.targets]
    fitting = next((each for each in found if each.kind != "cuda" or _fits(each, needs)), None)
    if fitting:
        return None if fitting is found[0] else Toolkit(fitting.home)
    rows = [row for row in catalog.table("cuda/releases", "version") if _serves(row, needs)]
    if not rows:
        return None
    release = needs.torch.release if needs.torch else ""
    row = max(
        rows,
        key=lambda row: (series(row["version"]) == series(release), row["version"] == release, fields(row["version"])),
    )
    method = "pip" if "pip" in row["methods"] else "conda"
    # Without torch, the plan picks among pip's releases the one that suits this machine's driver and compiler.
    version = row["version"] if needs.torch or method == "conda" else "auto"
    components = needs.libraries if method == "pip" else [f"lib{name}-dev" for name in needs.libraries]
    name = "-".join([version, *needs.libraries])
    prefix = work_dir / "toolkits" / name
    options = {"method": method, "version": version, "components": components, "prefix": str(prefix)}
    return Toolkit(str(prefix / "cuda"), {**options, "system_wide": False})


def _fits(platform: Platform, needs: Needs) -> bool:
    known = set(map(gpu_targets.number, gpu_targets.known_to(platform.compiler, os.environ)))
    compiles = not known or known.issuperset(map(gpu_targets.number, needs.targets))
    complete = all(platform.library(f"lib{name}.so") for name in needs.libraries)
    return compiles and complete and (not needs.torch or needs.torch.has_major_version_of(platform))


def _serves(row: Mapping[str, str], needs: Needs) -> bool:
    compiles = all(str(gpu_targets.number(target)) in row["architectures"].split() for target in needs.targets)
    suits = not needs.torch or fields(row["version"])[:1] == fields(needs.torch.release)[:1]
    return compiles and suits and bool({"pip", "conda"} & {*row["methods"].split()})
