"""Puts stand-ins where build systems look for compilers. They correct the flags, and go through ccache."""

from __future__ import annotations

import inspect
import json
import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Mapping, NamedTuple, Sequence

from .._base.files import remove, write_text
from . import compiler_front
from .compiler_cache import CompilerCache

_HOST_COMPILERS = ("cc", "c++", "gcc", "g++", "clang", "clang++", "{machine}-linux-gnu-gcc", "{machine}-linux-gnu-g++")
_FRONT_SOURCE = inspect.getsource(compiler_front)


class Corrections(NamedTuple):
    targets: Sequence[str] = ()
    """nvcc compiles for these alone."""
    known: Sequence[int] = ()
    """The architectures that this nvcc has."""
    standard: int | None = None
    """The least C++ standard of a command that has `headers` in its arguments."""
    headers: str = ""
    in_cuda_home: bool = False
    """Whether CUDA_HOME leads to the stand-in too. A project may write that path into what it builds."""


def enable(
    env: Mapping[str, str], tree: Path, compiler: str | None, cache: CompilerCache | None, corrections: Corrections
) -> dict[str, str]:
    """`env` with the stand-ins, if they have anything to do. `compiler` is nvcc or hipcc."""
    if not (cache or corrections.targets or corrections.standard):
        return dict(env)
    stand_ins = _StandIns(tree / "compilers", cache, corrections)
    result = {**env, **(cache.variables(env, tree, stand_ins.folder) if cache else {})}
    result.update(stand_ins.for_host_compilers(result))
    if compiler:
        result.update(stand_ins.for_device_compiler(Path(compiler), result))
    return result


class _StandIns:
    def __init__(self, folder: Path, cache: CompilerCache | None, corrections: Corrections) -> None:
        self.folder, self._cache, self._corrections = folder, cache, corrections
        self._ccache = [cache.program] if cache else []
        remove(folder)
        (folder / "bin").mkdir(parents=True)
        write_text(folder / "front.py", _FRONT_SOURCE, durable=False)
        write_text(folder / "front.json", json.dumps(corrections._asdict()), durable=False)

    def for_host_compilers(self, env: Mapping[str, str]) -> dict[str, str]:
        raises, variables = self._corrections.standard, {"PATH": f"{self.folder / 'bin'}{os.pathsep}{env['PATH']}"}
        for name in (each.format(machine=os.uname().machine) for each in _HOST_COMPILERS):
            real = shutil.which(name, path=env["PATH"])
            if real and raises:
                _write(self.folder / "bin" / name, [*self._front("c++"), *self._ccache, real])
            elif real and self._cache:
                os.symlink(self._cache.program, self.folder / "bin" / name)
        for name in ("CC", "CXX") if raises else ():
            first, _unused, flags = env.get(name, "").partition(" ")
            real = shutil.which(first, path=env["PATH"])
            if real and first not in _HOST_COMPILERS and not first.endswith("ccache"):
                stand_in = self.folder / name / os.path.basename(first)
                _write(stand_in, [*self._front("c++"), *self._ccache, real])
                variables[name] = f"{stand_in} {flags}".strip()
        # CMake would have ccache hash the flags as they are before the stand-in corrects them.
        for language in () if not self._cache else ("HIP",) if raises else ("C", "CXX", "HIP"):
            name = f"CMAKE_{language}_COMPILER_LAUNCHER"
            variables[name] = env.get(name, self._ccache[0])
        return variables

    def for_device_compiler(self, compiler: Path, env: Mapping[str, str]) -> dict[str, str]:
        corrects, is_nvcc = self._corrections.targets or self._corrections.standard, compiler.name == "nvcc"
        launcher = [self._cache.nvcc_launcher(self.folder)] if self._cache and is_nvcc else self._ccache
        stand_in = self._linked_copy(compiler) / "bin" / compiler.name
        _write(stand_in, [*(self._front(compiler.name) if corrects else ()), *launcher, str(compiler)])
        # No further forward than the real folder, which may be a conda environment's and hold a python.
        folders, real = env["PATH"].split(os.pathsep), str(compiler.parent)
        folders.insert(folders.index(real) if real in folders else 0, str(stand_in.parent))
        variables = {"PATH": os.pathsep.join(folders)}
        if is_nvcc or corrects:
            variables["PYTORCH_NVCC"] = shlex.quote(str(stand_in))
        if is_nvcc:
            variables["CUDA_NVCC_EXECUTABLE"] = str(stand_in)
        if is_nvcc and launcher:
            variables["CMAKE_CUDA_COMPILER_LAUNCHER"] = launcher[0]
        # Not as CMake's launcher, which device linking goes around: that must see the same architectures.
        if is_nvcc and corrects and env.get("CUDACXX") == str(compiler):
            variables["CUDACXX"] = str(stand_in)
        if is_nvcc and self._corrections.in_cuda_home and env.get("CUDA_HOME") == str(compiler.parent.parent):
            variables["CUDA_HOME"] = str(stand_in.parent.parent)
        return variables

    def _front(self, kind: str) -> list[str]:
        return [sys.executable, "-IS", str(self.folder / "front.py"), str(self.folder / "front.json"), kind]

    def _linked_copy(self, compiler: Path) -> Path:
        """Builds find the toolkit from where its compiler is, so the stand-in lies among links to the rest of it."""
        home, copy = compiler.parent.parent, self.folder / "toolkit"
        (copy / "bin").mkdir(parents=True)
        for entry in home.iterdir():
            if entry.name != compiler.parent.name:
                os.symlink(entry, copy / entry.name)
        for entry in compiler.parent.iterdir() if home != Path("/usr") else ():
            if entry.name != compiler.name:
                os.symlink(entry, copy / "bin" / entry.name)
        return copy


def _write(path: Path, command: Sequence[str]) -> None:
    write_text(path, f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n', 0o755, durable=False)
