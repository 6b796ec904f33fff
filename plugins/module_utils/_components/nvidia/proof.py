"""Proves TensorRT or a library: its header, the loaded library and a program built on both agree on the version."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Iterator, Mapping

from ..._base.errors import StackError
from ..._facts import cuda_toolkits
from ..._install.component import HostComponent
from ..._runtime.checks import Check, passed, skipped
from ..._runtime.session import Session
from ..._state.receipts import Receipt
from . import loader, rivals
from .products import PRODUCTS, libraries_in, require_version, stated_version

_PROGRAM = """\
#include <cstdio>
#include <{header}>

int main() {{
    int major = 0, minor = 0, patch = 0;
    {ask}
    std::printf("version %d.%d.%d\\n", major, minor, patch);
}}
"""
_CALLS = {
    "cudnn": (
        "cudnn.h",
        "int code = cudnnGetVersion(), unit = code < 10000 ? 1000 : 10000;"
        " major = code / unit, minor = code % unit / 100, patch = code % 100;",
    ),
    "nccl": (
        "nccl.h",
        "int code = 0; ncclGetVersion(&code); int unit = code < 10000 ? 1000 : 10000;"
        " major = code / unit, minor = code % unit / 100, patch = code % 100;",
    ),
    "cublas": (
        "cublas_v2.h",
        "cublasGetProperty(MAJOR_VERSION, &major); cublasGetProperty(MINOR_VERSION, &minor);"
        " cublasGetProperty(PATCH_LEVEL, &patch);",
    ),
}


def _prove(session: Session, receipt: Receipt) -> Iterator[Check]:
    product, env = PRODUCTS[receipt.component], session.stack_env(first=receipt)
    for library in libraries_in(receipt):
        done = session.run(loader.command(library, product.function), f"Loading {library.name}", env=env, check=False)
        loaded = loader.parse(done.output)
        if not loaded:
            reason = (done.output.strip().splitlines() or [f"status {done.status}"])[-1]
            raise StackError("library-unusable", f"{library.name} does not load: {reason}.", "Check src.")
        require_version(receipt, library.name, loaded.version)
        yield passed("load", f"{library.name} loads, and says that it is {loaded.version}")
    stated = stated_version(receipt)
    if stated:
        require_version(receipt, product.version_header, stated)
        yield passed("header", f"{product.version_header} says {stated}")
    yield rivals.check(session, receipt)
    if receipt.component in _CALLS:
        yield _compile(session, receipt, env)


def _compile(session: Session, receipt: Receipt, env: Mapping[str, str]) -> Check:
    header, call = _CALLS[receipt.component]
    toolkit = _toolkit(env)
    compiler = session.which(env.get("CUDAHOSTCXX") or "g++", env)
    if not (toolkit and compiler):
        return skipped("compile", f"compiling against {header} needs {'g++' if toolkit else 'a CUDA toolkit'}")
    root, library = Path(receipt.path), libraries_in(receipt)[0]
    includes = [f"-I{folder}" for folder in (root / "include", toolkit / "include", toolkit / "include/cccl")]
    with session.scratch() as folder:
        (folder / "proof.cpp").write_text(_PROGRAM.format(header=header, ask=call))
        command = [compiler, *includes, "proof.cpp", str(library), "-o", "proof"]
        session.run(command, f"Compiling against {header}", env=env, cwd=folder)
        output = session.run([folder / "proof"], "Asking the linked library its version", env=env).output
    found = output.rpartition("version ")[2].strip()
    require_version(receipt, f"The {library.name} that a program loads", found)
    return passed("compile", f"a program compiles against {header}, links, and runs with {found}")


def _toolkit(env: Mapping[str, str]) -> Path | None:
    def has_headers(home: str | None) -> bool:
        return bool(home) and os.path.exists(f"{home}/include/cuda_runtime.h")

    if has_headers(env.get("CUDA_HOME")):
        return Path(env["CUDA_HOME"])
    return next((Path(str(each["path"])) for each in cuda_toolkits.find_all(env) if has_headers(each["path"])), None)


COMPONENT = HostComponent("nvidia_library", _prove)
