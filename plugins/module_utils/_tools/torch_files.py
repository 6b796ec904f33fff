"""What an installed PyTorch asks of a compiler, and the headers and libraries that NVIDIA's wheels brought with it."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Sequence

from .._base.files import locked, read_text, remove, sha256_data
from .cuda_layout import add_linker_names

HEADERS = "/torch/include"
"""In the path of every folder of its headers."""
# CUDA 13's wheels share one folder. Before that, each library has its own.
_LIBRARIES = ("cu1[3-9]", "cublas", "cusparse", "cusolver", "curand", "cufft", "cuda_nvrtc", "nvtx", "cudnn", "nccl")


def cxx_standard(package: str) -> int | None:
    """20 for C++20. None if its headers do not check."""
    check = re.search(r"__cplusplus < 20(\d\d)\d\dL", read_text(f"{package}/include/ATen/ATen.h") or "")
    return int(check[1]) if check else None


def nvidia_folders(site_packages: str, part: str) -> list[Path]:
    """`part` is `include` or `lib`."""
    return [folder for name in _LIBRARIES for folder in sorted(Path(site_packages).glob(f"nvidia/{name}/{part}"))]


def supplement(package: str, headers: Sequence[str], libraries: Sequence[str], cache: Path) -> Path | None:
    """A folder with `include` and `lib`, of links to what torch's wheels have and those folders of a toolkit lack.

    Its path is the same for the same contents, since ccache hashes it.
    """
    links = {}
    for part, own in (("include", headers), ("lib", libraries)):
        held = {_stem(name) for folder in filter(os.path.isdir, own) for name in os.listdir(folder)}
        entries = (entry for folder in nvidia_folders(os.path.dirname(package), part) for entry in folder.iterdir())
        links.update({f"{part}/{each.name}": str(each) for each in entries if _stem(each.name) not in held})
    if not links:
        return None
    folder = cache / sha256_data(links)[:12]
    with locked(folder.with_suffix(".lock"), lambda message: None):
        if not all(os.path.islink(folder / name) for name in links):
            remove(folder)
            for name, target in links.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                os.symlink(target, folder / name)
        add_linker_names(folder / "lib")
    return folder


def _stem(name: str) -> str:
    return name.partition(".so")[0]
