"""How each of NVIDIA's libraries names its files and states its version."""

from __future__ import annotations

import re
from pathlib import Path
from typing import NamedTuple, Sequence

from ..._base.errors import StackError
from ..._base.files import read_text
from ..._base.versions import fields
from ..._state.receipts import Receipt


class Product(NamedTuple):
    title: str
    libraries: Sequence[str]
    """Those that can be asked their version, without `.so`. The first is the one to link with."""
    function: str
    """The function that they are asked through."""
    version_header: str
    macros: Sequence[str]
    homes: Sequence[str]


PRODUCTS = {
    "tensorrt": Product(
        "TensorRT",
        ["libnvinfer", "libnvinfer_lean", "libnvinfer_dispatch"],
        "getInferLibVersion",
        "NvInferVersion.h",
        ["NV_TENSORRT_MAJOR", "NV_TENSORRT_MINOR", "NV_TENSORRT_PATCH"],
        ["TENSORRT_ROOT", "TRT_ROOT"],
    ),
    "cudnn": Product(
        "cuDNN",
        ["libcudnn"],
        "cudnnGetVersion",
        "cudnn_version.h",
        ["CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL"],
        ["CUDNN_HOME", "CUDNN_ROOT"],
    ),
    "nccl": Product(
        "NCCL",
        ["libnccl"],
        "ncclGetVersion",
        "nccl.h",
        ["NCCL_MAJOR", "NCCL_MINOR", "NCCL_PATCH"],
        ["NCCL_HOME", "NCCL_ROOT"],
    ),
    "cublas": Product(
        "cuBLAS",
        ["libcublas"],
        "cublasGetProperty",
        "cublas_api.h",
        ["CUBLAS_VER_MAJOR", "CUBLAS_VER_MINOR", "CUBLAS_VER_PATCH"],
        ["CUBLAS_HOME"],
    ),
}


def libraries_in(receipt: Receipt) -> list[Path]:
    """Each of the product's libraries that is installed, by the name that programs ask the loader for."""
    product, folder = PRODUCTS[receipt.component], Path(receipt.path, "lib")
    versions = (sorted(folder.glob(f"{name}.so.*")) or list(folder.glob(f"{name}.so")) for name in product.libraries)
    found = [paths[0] for paths in versions if paths]
    if not found:
        message = f"What was installed as {product.title} {receipt.version} has no lib/{product.libraries[0]}.so."
        raise StackError("incomplete-install", message, "Check src.")
    return found


def header_version(text: str, macros: Sequence[str]) -> str | None:
    """The version that these macros spell. Later TensorRT headers define each as another macro."""
    defined = dict(re.findall(r"^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+\(?(\w+)", text, re.MULTILINE))
    values = [defined.get(macro, "") for macro in macros]
    values = [defined.get(value, value) for value in values]
    return ".".join(values) if all(value.isdecimal() for value in values) else None


def stated_version(receipt: Receipt) -> str | None:
    product = PRODUCTS[receipt.component]
    return header_version(read_text(Path(receipt.path, "include", product.version_header)) or "", product.macros)


def agree(one: str, other: str) -> bool:
    """Equal in all the fields that both have: libraries and headers often leave out the build number."""
    return all(a == b for a, b in zip(fields(one), fields(other)))


def require_version(receipt: Receipt, what: str, found: str) -> None:
    if not agree(found, receipt.version):
        message = f"{what} is {PRODUCTS[receipt.component].title} {found}, and {receipt.version} is declared."
        raise StackError("wrong-version", message, "Make version and src agree.")


def export(receipt: Receipt) -> None:
    """Says in the receipt how programs, compilers and CMake find the installation."""
    receipt.homes = list(PRODUCTS[receipt.component].homes)
    folders = {"PATH": "bin", "LD_LIBRARY_PATH": "lib", "LIBRARY_PATH": "lib", "CPATH": "include"}
    receipt.search_paths = {name: [folder] for name, folder in folders.items() if Path(receipt.path, folder).is_dir()}
    receipt.search_paths["CMAKE_PREFIX_PATH"] = ["."]
