"""Gives every method's toolkit the runfile's layout: `bin/`, `include/`, `lib64/`, `nvvm/`."""

from __future__ import annotations

import os
import re
from pathlib import Path

from .._base.errors import StackError
from .._state.receipts import Receipt

_SYSTEM_FOLDERS = ("/usr/lib", "/usr/lib64", "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu")
STATIC = "_static"


def complete(receipt: Receipt) -> None:
    """Adds the links that the folder lacks, and says in the receipt how the toolkit is used."""
    folder = Path(receipt.path)
    if not (folder / "bin" / "nvcc").is_file():
        raise StackError(
            "incomplete-install", f"The installation of CUDA {receipt.version} has no bin/nvcc.", "Check src."
        )
    for name, candidates in (("include", ["targets/*/include"]), ("lib64", ["targets/*/lib", "lib"])):
        found = [path for pattern in candidates for path in sorted(folder.glob(pattern))]
        if found and not os.path.lexists(folder / name):
            os.symlink(found[0].relative_to(folder), folder / name)
    libraries = (folder / "lib64").resolve()
    if folder.resolve() in libraries.parents:
        add_linker_names(libraries)
    receipt.homes = ["CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"]
    receipt.search_paths = {"PATH": ["bin"]}
    if str(libraries) not in _SYSTEM_FOLDERS:
        receipt.search_paths["LD_LIBRARY_PATH"] = ["lib64"]
    # After cuDNN, NCCL and cuBLAS at exact versions, which have to win over the toolkit's own copies.
    receipt.rank = 60


def lacks_library(needed_by: str, library: str, toolkit: str) -> StackError:
    remedy = f"Add {library} to components in gpufleet_cuda. With the method conda it is lib{library}-dev."
    if library.endswith(STATIC):
        remedy = "Use a whole toolkit, such as the runfile's. NVIDIA's pip packages have no such library."
    return StackError("component-missing", f"Building {needed_by} needs {library}, which {toolkit} lacks.", remedy)


def add_linker_names(folder: Path) -> None:
    """pip packages have `libcudart.so.13` alone, and the linker and CMake look for `libcudart.so`."""
    for library in sorted(folder.glob("lib*.so.*")):
        match = re.fullmatch(r"(.*\.so)[.\d]+", library.name)
        if match and not os.path.lexists(folder / match.group(1)):
            os.symlink(library.name, folder / match.group(1))
