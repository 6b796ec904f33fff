"""Fits an RCCL source to the host's ROCm, and fails in seconds where the build would fail in minutes or hours."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Mapping, Sequence, TypedDict

from ..._base.errors import StackError
from ..._base.files import read_text, write_text
from ..._base.process import query
from ..._base.versions import fields
from ..._build.toolchain import Toolchain
from ..._build.tree import Tree
from ..._facts.platforms.description import Platform
from ..._runtime.session import Session
from ..platform import proof
from . import hip_package
from .releases import VERSION_FILE, Releases, require_version, stated_version

_OLDEST_CMAKE = "3.5"
_FIRST_CMAKE_THAT_SHADOWS = "3.21"
_FIRST_FOR_AMDCLANG = (6, 3)
_FORCED_TARGETS = re.compile(r"set\s*\(\s*AMDGPU_TARGETS\b[^)]*\bFORCE\s*\)")
_ROCM_CMAKE = ("share/rocm*/cmake/ROCMConfig.cmake", "share/rocm*/cmake/ROCmCMakeBuildToolsConfig.cmake")


class Payload(TypedDict, total=False):
    platform_path: str
    releases: list[dict[str, str]]
    asked_version: str | None
    default_ref: str | None
    targets: list[str]
    """Those that the platform's own RCCL has to hold."""


def fit(toolchain: Toolchain, tree: Tree) -> None:
    """What it adds to the spec follows from the source and the platform, which are in the key already."""
    session, spec, platform = toolchain.session, toolchain.spec, toolchain.platform
    assert platform
    version, releases = source_version(tree.source), Releases(session.payload(Payload)["releases"])
    require_version(version, session.payload(Payload)["asked_version"])
    refusal = releases.refusal(version, platform)
    if refusal:
        raise refusal
    env = {**platform.environment(session.stack_env(), toolchain.targets), **spec.env}
    with session.scratch() as folder:
        proof.compile_kernel(session, platform, env, toolchain.targets or platform.language.targets_without_gpu, folder)

    script = cmake_script(tree.source)
    _check_nothing_downloads(script, platform, env, spec.cmake_args)
    _check_translator(session, script, platform, env)
    hip = hip_package.usable_folder(platform, tree.root / "hip-package")
    if tree.root in hip.parents:
        session.log.note(f"HIP's CMake files name its runtime where it is not, so a corrected copy is used: {hip}")
    compiler = _compiler(platform, releases.rocm_of(version))
    arguments = [f"-DCMAKE_CXX_COMPILER={compiler}", f"-Dhip_DIR={hip}", *platform_arguments(platform)]
    needed = needed_cmake(script)
    if _FORCED_TARGETS.search(script) and toolchain.targets:
        arguments += _shadow_targets(tree.root / "targets.cmake", toolchain.targets)
        needed = max(needed, _FIRST_CMAKE_THAT_SHADOWS, key=fields)
    spec.cmake_args = [*arguments, *spec.cmake_args]
    # From 7.0, a toolchain file takes the compiler from here, whatever the command line says.
    spec.env = {"CXX": compiler, **spec.env}
    spec.requirements = [*spec.requirements, *_newer_cmake(session, env, needed)]


def source_version(source: Path) -> str:
    version = stated_version(read_text(source / VERSION_FILE) or "")
    if not (version and (source / "CMakeLists.txt").is_file()):
        message = f"This source is not RCCL's: it lacks CMakeLists.txt or {VERSION_FILE}."
        raise StackError("bad-project", message, "Name RCCL's own folder or archive in src.")
    return version


def cmake_script(source: Path) -> str:
    """What decides how the source is configured, without its comments."""
    names = ("CMakeLists.txt", "cmake/Dependencies.cmake", "src/CMakeLists.txt")
    texts = (read_text(source / name) or "" for name in names)
    return re.sub(r"#.*", "", "\n".join(texts))


def needed_cmake(script: str) -> str:
    stated = re.findall(r"cmake_minimum_required\s*\(\s*VERSION\s+(\d+(?:\.\d+)+)", script, re.IGNORECASE)
    return max([_OLDEST_CMAKE, *stated], key=fields)


def platform_arguments(platform: Platform) -> list[str]:
    # Older sources look under /opt/rocm by themselves, after whatever is listed here.
    prefixes = filter(os.path.isdir, (platform.home + part for part in ("", "/hip", "/hcc", "/llvm")))
    arguments = [f"-DCMAKE_PREFIX_PATH={';'.join(prefixes)}"]
    if platform.home != "/usr":
        arguments.append(f"-DCMAKE_INSTALL_RPATH={';'.join(platform.library_folders())}")
    # The source reads this from .info/version, which a distribution lacks, and which in a DTK is not ROCm's.
    release = fields(platform.version) if platform.kind == "rocm" else fields(platform.language_version)[:2]
    if release:
        arguments.append("-DEXPLICIT_ROCM_VERSION={}.{}.{}".format(*release, 0, 0))
    return arguments


def _compiler(platform: Platform, made_for: str) -> str:
    own = "hcc" if platform.uses_hcc else "amdclang++" if fields(made_for) >= _FIRST_FOR_AMDCLANG else "hipcc"
    return next(filter(os.path.isfile, [f"{platform.home}/bin/{own}"]), platform.compiler)


def _shadow_targets(include: Path, targets: Sequence[str]) -> list[str]:
    """5.7 and 6.0 force all targets into the cache. A plain variable of the same name hides that entry."""
    write_text(include, f'set(AMDGPU_TARGETS "{";".join(targets)}")\n', durable=False)
    return [f"-DCMAKE_PROJECT_INCLUDE={include}", "-DCMAKE_POLICY_DEFAULT_CMP0126=NEW"]


def _check_nothing_downloads(script: str, platform: Platform, env: Mapping[str, str], arguments: list[str]) -> None:
    """Without rocm-cmake, the source fetches its newest commit while it is configured."""
    listed = [platform.home, "/usr", "/usr/local", "/opt/rocm", *env.get("CMAKE_PREFIX_PATH", "").split(":")]
    found = any(any(Path(prefix).glob(pattern)) for prefix in listed if prefix for pattern in _ROCM_CMAKE)
    named = any(word.startswith(("-DROCM_DIR", "-DROCmCMakeBuildTools_DIR")) for word in arguments)
    if re.search(r"find_package\s*\(\s*(ROCM|ROCmCMakeBuildTools)\b", script) and not (found or named):
        message = f"{platform} lacks rocm-cmake, which RCCL would try to download."
        raise StackError(
            "rocm-cmake-path", message, "Install rocm-cmake, or give its folder in cmake_args: -DROCM_DIR=."
        )


def _check_translator(session: Session, script: str, platform: Platform, env: Mapping[str, str]) -> None:
    """From 5.5 the source is CUDA, which its build translates. Some releases go on without a word if they cannot."""
    places = {"PATH": os.pathsep.join([env.get("PATH", os.defpath), f"{platform.home}/hip/bin"])}
    if "hipify-perl" in script and not (session.which("hipify-perl", places) and session.which("perl", env)):
        message = f"This RCCL is translated to HIP by hipify-perl, and {platform} lacks that or Perl."
        raise StackError("package-missing", message, "Install perl, and hipify-clang (AMD's package) or hipify-perl.")


def _newer_cmake(session: Session, env: Mapping[str, str], needed: str) -> list[str]:
    """The build's own requirement, if the host's will not do."""
    own = re.search(
        r"cmake\d* version (\d[\d.]*)", query([session.which("cmake", env) or "cmake", "--version"], env).output
    )
    if own and (*fields(own[1]), 0) >= fields(needed):
        return []
    session.log.note(f"This source needs CMake {needed}, and the host has {own[1] if own else 'none'}. pip gets one.")
    return [f"cmake>={needed},<{max(fields(needed)[0], 3) + 1}"]
