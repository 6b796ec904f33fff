"""Which accelerator a wheel, an sdist, a source folder or a binary is for, and what device code it holds."""

from __future__ import annotations

import os
from typing import Iterable, TypedDict

from .._base.errors import StackError
from . import evidence, fatbin, members
from .architectures import in_order
from .binary import Binary, is_binary, read_binary
from .content import Content
from .libraries import platform_of
from .sources import Sources

_PTX_HEADER_BYTES = 8192
_DAMAGE_ID = "binary-malformed"
_DAMAGE_REMEDY = "Download or build it again; the report may lack some of what this file holds."


class BinaryReport(TypedDict):
    path: str
    images: dict[str, int]
    empty_archs: list[str]
    ptx_isa: dict[str, str]
    cuda_major: int | None
    gpu_sections: list[str]
    soname: str | None
    needed_libs: list[str]
    runpath: list[str]
    loaded_gpu_libs: list[str]


class Report(TypedDict):
    file: str
    kind: str
    name: str | None
    version: str | None
    accelerator: str
    evidence: list[str]
    hints: list[str]
    cu_sources: int
    hip_sources: int
    cuda_source_share: float
    device_code: bool
    sass: list[str]
    ptx: list[str]
    lto: list[str]
    gfx: list[str]
    empty_archs: list[str]
    needed_libs: list[str]
    needed_gpu_libs: list[str]
    loaded_gpu_libs: list[str]
    bundled_libs: list[str]
    gpu_requirements: list[str]
    binaries: list[BinaryReport]
    problems: list[dict[str, str]]


def inspect(path: str) -> Report:
    """The report that docs/inspect.md describes. Writes nothing, and runs nothing of the package.

    Raises StackError if the target cannot be read. A malformed binary inside it is listed under `problems`.
    """
    path = os.fspath(path)
    binaries: list[Binary] = []
    sources = Sources()

    def visit(name: str, content: Content) -> None:
        if is_binary(content):
            binaries.append(read_binary(name, content))
        elif name.endswith(".ptx") and (image := fatbin.read_ptx(content.head(_PTX_HEADER_BYTES))):
            binaries.append(Binary(name))
            binaries[-1].add(image)
        else:
            sources.add(name, content)

    kind = members.visit_members(path, visit)
    damage = binaries[0].damage if binaries else "it has no PTX header"
    if kind == "binary" and damage:
        raise StackError(_DAMAGE_ID, f"{path} is malformed: {damage}.", "Download or build it again.")
    if kind == "wheel":
        sources.add_wheel_name(os.path.basename(path))
    return _report(path, kind, binaries, sources)


def _report(path: str, kind: str, binaries: list[Binary], sources: Sources) -> Report:
    conclusion = evidence.conclude(binaries, sources)
    archs = {arch for binary in binaries for arch in binary.images}
    needed = sorted({name for binary in binaries for name in binary.needed})
    return {
        "file": path,
        "kind": kind,
        "name": sources.name,
        "version": sources.version,
        "accelerator": conclusion.accelerator,
        "evidence": conclusion.evidence,
        "hints": conclusion.hints,
        "cu_sources": sources.files[".cu"],
        "hip_sources": sources.files[".hip"],
        "cuda_source_share": round(sources.cuda_share, 4),
        "device_code": any(binary.images or binary.gpu_sections for binary in binaries),
        "sass": _starting_with("sm_", archs),
        "ptx": _starting_with("compute_", archs),
        "lto": _starting_with("lto_", archs),
        "gfx": _starting_with(("gfx", "amdgcn"), {arch.partition(":")[0] for arch in archs}),
        "empty_archs": in_order(archs.difference(*(binary.with_kernels for binary in binaries))),
        "needed_libs": needed,
        "needed_gpu_libs": [name for name in needed if platform_of(name)],
        "loaded_gpu_libs": sorted({name for binary in binaries for name in binary.loads}.union(sources.python_loads)),
        "bundled_libs": sorted({binary.soname for binary in binaries if binary.soname}),
        "gpu_requirements": sources.gpu_requirements,
        "binaries": [_describe(binary) for binary in binaries],
        "problems": [
            {"id": _DAMAGE_ID, "message": f"{binary.path} is malformed: {binary.damage}.", "remedy": _DAMAGE_REMEDY}
            for binary in binaries
            if binary.damage
        ],
    }


def _describe(binary: Binary) -> BinaryReport:
    return {
        "path": binary.path,
        "images": {arch: binary.images[arch] for arch in in_order(binary.images)},
        "empty_archs": in_order(set(binary.images) - binary.with_kernels),
        "ptx_isa": {arch: f"{major}.{minor}" for arch, (major, minor) in sorted(binary.ptx_isa.items())},
        "cuda_major": binary.cuda_major,
        "gpu_sections": binary.gpu_sections,
        "soname": binary.soname,
        "needed_libs": binary.needed,
        "runpath": binary.runpath,
        "loaded_gpu_libs": binary.loads,
    }


def _starting_with(prefix: str | tuple[str, ...], archs: Iterable[str]) -> list[str]:
    return in_order(arch for arch in archs if arch.startswith(prefix))
