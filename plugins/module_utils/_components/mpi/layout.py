"""Gives every method's MPI one layout: `bin/` with plain names, `include/`, and a `lib/` that holds this MPI alone."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path
from typing import Mapping

from ..._base.errors import StackError
from ..._base.files import write_link, write_text
from ..._runtime.session import Session
from ..._state.receipts import Receipt

WRAPPERS = ("mpicc", "mpicxx", "mpic++", "mpifort", "mpif90", "mpif77")
PROGRAMS = (*WRAPPERS, "mpiexec", "mpirun", "ompi_info", "orted", "prted", "mpichversion", "hydra_pmi_proxy")
_SYSTEM_FOLDER = re.compile(r"(/usr)?/lib(64|/\w+-linux-gnu)?")
_LIBRARY = re.compile(r"^\s*(libmpi(?:ch)?\.so[.\d]*) => (/.*) \(0x", re.M)
_PROGRAM = "#include <mpi.h>\nint main(int argc, char **argv) { return MPI_Init(&argc, &argv); }\n"
# The first -B wins. conda's linker looks for a library's own dependencies only inside conda's sysroot.
_SYSTEM_LINKER = 'case "$*" in */compiler_compat*) set -- -B/usr/bin "$@" ;; esac'


def write_programs(folder: Path, pattern: str, compilers: Mapping[str, str]) -> None:
    """`pattern` has `{}` for a program's name. Scripts, since MPI's programs go by the name they are called with."""
    for name in PROGRAMS:
        real = pattern.replace("{}", name)
        if os.access(real, os.X_OK):
            defaults = [
                f'[ -n "${{{each}-}}" ] || export {each}={shlex.quote(value)}' for each, value in compilers.items()
            ]
            before = [*defaults, _SYSTEM_LINKER] if name in WRAPPERS else []
            write_text(
                folder / "bin" / name, "\n".join(["#!/bin/sh", *before, f'exec {shlex.quote(real)} "$@"\n']), 0o755
            )
        elif name in ("mpicc", "mpiexec"):
            raise StackError("incomplete-install", f"There is no {real}.", "Install that MPI's development files.")


def locate(session: Session, folder: Path) -> tuple[Path, Path]:
    """The header folder and the library that the wrapper really uses. The loader may well pick another."""
    with session.scratch() as scratch:
        (scratch / "locate.c").write_text(_PROGRAM)
        command = [str(folder / "bin" / "mpicc"), "-MD", "-Wl,--trace", "locate.c", "-o", "locate"]
        linked = session.run(command, "Compiling an MPI program", cwd=scratch).output
        header = re.search(r"((?:\\ |\S)+)/mpi\.h\b", (scratch / "locate.d").read_text())
    library = re.search(r"(/.*/libmpi(?:ch)?\.so[.\d]*)\)?$", linked, re.M)
    if not (header and library):
        raise StackError("mpi-library-missing", "mpicc links no shared MPI library.", "Choose an MPI that has one.")
    return Path(header[1].replace("\\ ", " ")), by_soname(Path(library[1]))


def by_soname(library: Path) -> Path:
    """libmpi.so.40, from libmpi.so or libmpi.so.40.30.4."""
    real = Path(os.path.realpath(library))
    return real.with_name(re.sub(r"(\.so\.\d+)[.\d]*$", r"\1", real.name))


def linked_library(session: Session, program: Path, env: Mapping[str, str]) -> Path:
    match = _LIBRARY.search(session.run(["ldd", program], "Asking the loader for MPI's library", env=env).output)
    if not match:
        message = "mpicc builds programs whose MPI library the loader does not find."
        raise StackError("mpi-library-missing", message, "Load its module with gpufleet_environment_modules.")
    return Path(os.path.normpath(match[2]))


def own_libraries(library: Path) -> list[Path]:
    """The library and its bindings for C++ and Fortran, from a folder that may hold another MPI's too."""
    stem = library.name.partition(".")[0]
    own = re.compile(rf"{stem}(_\w+|cxx|fort)?\.so\.\d+")
    return sorted({library, *(path for path in library.parent.iterdir() if own.fullmatch(path.name))})


def link_libraries(folder: Path, library: Path) -> None:
    for path in own_libraries(library):
        for name in (path.name, path.name.partition(".so")[0] + ".so"):
            write_link(folder / "lib" / name, str(path))


def adopt_libraries(receipt: Receipt, library: Path) -> None:
    """A folder of its own is linked whole, since its libraries may look for each other beside themselves."""
    folder = Path(receipt.path)
    if _SYSTEM_FOLDER.fullmatch(str(library.parent)):
        link_libraries(folder, library)
    else:
        write_link(folder / "lib", str(library.parent))
    # A conda environment's lib/ would take the place of half of the system's.
    if not (library.parent.parent / "conda-meta").is_dir():
        receipt.search_paths["LD_LIBRARY_PATH"] = ["lib"]
