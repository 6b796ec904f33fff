"""From the end of a build's steps to a wheel that may be shared: finds it, checks it, labels it, repairs it."""

from __future__ import annotations

import fnmatch
import os
from pathlib import Path
from typing import Sequence

from .._base import gpu_targets
from .._base.errors import StackError
from .._base.files import remove
from .._base.names import normal_name
from .._base.versions import satisfies
from .._inspect.report import Report, inspect
from . import placeholders
from .build_files import gpu_sources
from .build_venv import BuildVenv
from .products import Provenance
from .wheel_file import Wheel
from .workspace import Workspace

# The wheel's user has these from the driver, the toolkit, MPI or torch. A second copy in the wheel would clash.
_NEVER_BUNDLED = ("libtorch", "libc10", "libmpi")


def finish(workspace: Workspace) -> tuple[Path, Provenance]:
    """The wheel, and what its provenance should say of it."""
    spec, finished = workspace.spec, workspace.tree.root / "finished"
    wheel = find(workspace)
    _check_contents(workspace, wheel)
    workspace.session.progress(f"inspecting {wheel.path.name}")
    report = inspect(str(wheel.path))
    cautions = [*_check_kernels_were_compiled(workspace, wheel, report), *_tree_in_run_paths(workspace, report)]
    _check_device_code(workspace, wheel, report)
    remove(finished)
    if spec.repair:
        wheel = _repaired(workspace, wheel, report, finished / "repaired")
    label, found = _label(workspace), programs(workspace)
    kept = _kept_files(workspace)
    if label or found or kept:
        wheel = wheel.amended(finished, label, found, kept)
    return wheel.path, {
        "distribution": wheel.name,
        "version": wheel.version,
        "requires_python": wheel.metadata["Requires-Python"],
        "programs": [program.name for program in found],
        "cautions": cautions,
        "sass": report["sass"],
        "ptx": report["ptx"],
        "gfx": report["gfx"],
        "needed_gpu_libs": report["needed_gpu_libs"],
    }


def find(workspace: Workspace) -> Wheel:
    tree, spec = workspace.tree, workspace.spec
    places = [
        (tree.output, "*.whl"),
        (workspace.project, "dist/*.whl"),
        (tree.source, "**/*.whl"),
        (tree.build, "**/*.whl"),
    ]
    if spec.wheel:
        places = [places[0], _glob_root(workspace, spec.wheel)]
    shipped = {tree.source / name for name in tree.source_files if name.endswith(".whl")}
    for root, pattern in places:
        found = [path for path in root.glob(pattern) if path not in shipped and "/ensurepip/" not in str(path)]
        named = [path for path in found if normal_name(path.name.partition("-")[0]) == spec.name]
        if found:
            return Wheel(max(named or found, key=os.path.getmtime))
    message = f"The build of {spec.name} ended well, but left no wheel{f' at {spec.wheel}' if spec.wheel else ''}."
    raise StackError("no-wheel", message, "Have its command write one to dist/ or to {output}.")


def programs(workspace: Workspace) -> list[Path]:
    found: list[Path] = []
    for template in workspace.spec.programs:
        if placeholders.text(template, workspace.values()) is None:
            continue
        root, pattern = _glob_root(workspace, template)
        matches = [path for path in sorted(root.glob(pattern)) if path.is_file() and os.access(path, os.X_OK)]
        if not matches:
            workspace.session.log.note(f"the build made no program that matches {template}")
        found += {path.name: path for path in sorted(matches, key=os.path.getmtime)}.values()
    return found


def unserved(targets: Sequence[str], report: Report, by_jit: bool) -> list[str]:
    """The targets on which the wheel's kernels would not run. With `by_jit`, older PTX serves a newer GPU."""
    sass, ptx = (
        [arch for arch in held if arch not in report["empty_archs"]] for held in (report["sass"], report["ptx"])
    )
    virtual = [gpu_targets.number(arch.replace("compute", "sm")) for arch in ptx]

    def served(target: str) -> bool:
        number = gpu_targets.number(target)
        if not number:
            return target.partition(":")[0] in report["gfx"]
        if target.endswith(gpu_targets.PTX) and not any(each <= number for each in virtual):
            return False
        by_ptx = any(each == number or (by_jit and each < number) for each in virtual)
        return by_ptx or bool(gpu_targets.best_match(target, sass))

    return [target for target in targets if not served(target)]


def _glob_root(workspace: Workspace, template: str) -> tuple[Path, str]:
    """The pattern apart from the folder of a leading placeholder, whose name may hold a `[`."""
    first, _unused, rest = template.partition("/")
    values = workspace.values()
    if first.startswith("{") and rest:
        return workspace.tree.source / (placeholders.text(first, values) or ""), placeholders.text(rest, values) or rest
    return workspace.tree.source, placeholders.text(template, values) or template


def _check_contents(workspace: Workspace, wheel: Wheel) -> None:
    spec = workspace.spec
    if spec.version and not satisfies(wheel.version, spec.version):
        message = f"{spec.name} {spec.version} was asked for, and {spec.source} builds {wheel.version}."
        if spec.version_is_asked:
            raise StackError("wrong-version", message, "Make version and the source agree.")
        workspace.session.log.note(message)
    missing = [pattern for pattern in spec.checks.get("files") or () if not fnmatch.filter(wheel.files, pattern)]
    if missing:
        message = f"{wheel.path.name} has no file that matches {', '.join(missing)}."
        raise StackError("incomplete-wheel", message, "A step of its build did nothing; see the log.")


def _check_device_code(workspace: Workspace, wheel: Wheel, report: Report) -> None:
    spec, toolchain = workspace.spec, workspace.toolchain
    held = [arch for arch in (*report["sass"], *report["ptx"], *report["gfx"]) if arch not in report["empty_archs"]]
    own_format = toolchain.platform and toolchain.platform.traits.fixed_targets
    missing = [] if own_format or not held else unserved(toolchain.targets, report, by_jit=not spec.gpu_targets)
    if missing and spec.checks.get("device_code") is not False:
        message = f"{wheel.path.name} has code for {', '.join(held)}, and none for {', '.join(missing)}."
        remedy = "The project chooses its own architectures. Tell it yours through env or cmake_args."
        raise StackError("no-kernel-image", message, remedy)


def _check_kernels_were_compiled(workspace: Workspace, wheel: Wheel, report: Report) -> list[str]:
    """Many a setup.py falls back to the CPU without a word. Returns what every user of the wheel should be told."""
    spec, platform = workspace.spec, workspace.toolchain.platform
    sources, expected = gpu_sources(workspace.tree.source_files), spec.checks.get("device_code")
    if report["device_code"] or expected is False or not (expected or (sources and spec.uses_platform)):
        return []
    lacks = f"{wheel.path.name} holds no GPU code" + (f", though its source has {sources[0]}." if sources else ".")
    if workspace.extension and workspace.extension.torch_is_cpu_only:
        cause = "The installed torch is built for the CPU alone."
    elif not platform:
        cause = "No toolkit was found: declare gpufleet_cuda or gpufleet_platform."
    elif not workspace.toolchain.targets:
        cause = "This host has no GPU to compile for: give gpu_targets."
    else:
        cause = "Its build skipped that, with FORCE_CUDA=1 too: look for its own switch in the log, and set it in env."
    remedy = f"{cause} If none is wanted, set checks: {{device_code: false}}."
    compiles_later = report["accelerator"] != "none" or gpu_sources(wheel.files)
    asked = spec.gpu_targets or (platform and platform.traits.vendor_packages)
    if expected or (asked and not compiles_later):
        raise StackError("no-device-code", lacks, remedy)
    return [f"{lacks} It may compile its kernels when they are first used." if compiles_later else f"{lacks} {remedy}"]


def _tree_in_run_paths(workspace: Workspace, report: Report) -> list[str]:
    if str(workspace.tree.root / "compilers") not in str([each.get("runpath") for each in report["binaries"]]):
        return []
    return [
        f"{workspace.spec.name} has noted the build's own path to the toolkit, so it needs the toolkit's libraries on "
        "LD_LIBRARY_PATH, as env.sh has them. Build with narrow_targets: false and ccache: false to avoid that."
    ]


def _kept_files(workspace: Workspace) -> dict[str, Path]:
    """Of the source as it was fetched, so nothing that the build left beside them."""
    patterns = [each for pattern in workspace.spec.checks.get("keep") or () for each in (pattern, f"{pattern}/*")]
    names = (name for pattern in patterns for name in fnmatch.filter(workspace.tree.source_files, pattern))
    return {name: workspace.tree.source / name for name in names if (workspace.tree.source / name).is_file()}


def _label(workspace: Workspace) -> str:
    platform = workspace.toolchain.platform
    if workspace.spec.label != "auto":
        return workspace.spec.label
    return platform.label if platform else "cpu"


def _repaired(workspace: Workspace, wheel: Wheel, report: Report, folder: Path) -> Wheel:
    if not report["binaries"]:
        return wheel
    session = workspace.session
    venv = BuildVenv(session, workspace.toolchain.python, ["auditwheel"])
    venv.provide(["auditwheel>=6", "patchelf"], session.env)
    env = venv.on_path(workspace.command([], {}, workspace.project).env)
    kept_out = [
        *report["needed_gpu_libs"],
        *(name for name in report["needed_libs"] if name.startswith(_NEVER_BUNDLED)),
    ]
    glibc = str(workspace.toolchain.facts["libc"]).partition(" ")[2].replace(".", "_")
    command = [
        venv.python,
        "-m",
        "auditwheel",
        "repair",
        *(f"--exclude={name}" for name in kept_out),
        "-w",
        str(folder),
    ]
    # Before version 6.4 it does not choose a platform by itself.
    if session.run([*command, wheel.path], "Repairing the wheel", env=env, check=False).status:
        session.run(
            [*command, f"--plat=manylinux_{glibc}_{os.uname().machine}", wheel.path], "Repairing the wheel", env=env
        )
    return Wheel(next(folder.glob("*.whl")))
