"""Chooses the platform that a stack builds with. The plan and the host both ask here, so they agree."""

from __future__ import annotations

from typing import Callable, Iterable, Sequence, TypedDict

from ..._base.errors import StackError
from ..._base.options import Args
from ..._base.versions import satisfies
from ..gpus import Gpu
from .description import Platform
from .kinds import KINDS


class DeclaredPlatform(TypedDict, total=False):
    kind: str | None
    path: str | None
    version: str | None


def declared_platform(args: Args, home: str | None, real_path: Callable[[str], str]) -> DeclaredPlatform:
    """A folder that an option such as `cuda_home` names goes before the option `platform`."""
    given = {"path": home} if home else args.get("platform") or {}
    path = given.get("path")
    return {"kind": given.get("kind"), "version": given.get("version"), "path": path and real_path(path)}


def matching(found: Iterable[Platform], declared: DeclaredPlatform) -> list[Platform]:
    path, version = declared.get("path"), declared.get("version")
    return [
        platform
        for platform in found
        if declared.get("kind") in (None, platform.kind)
        and (not path or path in (platform.path, platform.home, f"{platform.path}/hip"))
        and (not version or version == "auto" or satisfies(platform.version, version))
    ]


def choose(
    found: Sequence[Platform],
    declared: DeclaredPlatform,
    gpus: Iterable[Gpu] = (),
    targets: Sequence[str] | None = None,
) -> Platform | None:
    """Of those that match what is declared, the first that suits the targets and the GPUs."""
    fitting = matching(found, declared)
    if not fitting and any(declared.values()):
        kind, path = declared.get("kind"), declared.get("path")
        words = [KINDS[kind].title if kind else "platform", declared.get("version"), path and f"in {path}"]
        raise StackError(
            "platform-not-found",
            f"This host has no {' '.join(filter(None, words))}. Found: {', '.join(map(str, found)) or 'none'}.",
            "Correct the folder, name it in gpufleet_platform.path, or load it with gpufleet_environment_modules.",
        )
    vendors = {gpu["vendor"] for gpu in gpus}

    def fit(platform: Platform) -> tuple[bool, bool]:
        compiles = all(target.startswith(platform.language.target_prefix) for target in targets or ())
        return compiles, platform.traits.gpu_vendor in vendors

    return max(fitting, key=fit, default=None)
