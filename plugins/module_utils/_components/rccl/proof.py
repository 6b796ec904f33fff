"""Proves an RCCL: it is the one that loads, it has its version and code for every target, and it reduces."""

from __future__ import annotations

import os
import re
import sys
from pathlib import Path
from typing import Iterator, Mapping, TypedDict

from ..._base.errors import StackError
from ..._facts import gpu_access
from ..._facts.platforms.description import Platform, PlatformDict
from ..._inspect.report import inspect
from ..._install.component import HostComponent
from ..._runtime.checks import Check, passed, skipped
from ..._runtime.session import Session, command_error
from ..._state.receipts import Receipt
from .releases import version_from_code

_NO_DEVICE = 77
_TIMEOUT = 600
# RCCL's functions all have NCCL's names.
_VERSION = """
import ctypes, os, sys
library, code = ctypes.CDLL(sys.argv[1]), ctypes.c_int()
if library.ncclGetVersion(ctypes.byref(code)):
    sys.exit("error: ncclGetVersion failed")
mapped = [line.split(None, 5)[-1].strip() for line in open("/proc/self/maps") if "librccl" in line]
print(f"\\nloaded: {code.value} {mapped[0]}")
"""
# HIP's functions are found through RCCL, so they are those of the runtime that it links.
_ALL_REDUCE = f"""
import sys
from ctypes import CDLL, byref, c_float, c_int, c_size_t, c_void_p, sizeof

FLOAT32, SUM, TO_DEVICE, TO_HOST, COUNT = 7, 0, 1, 2, 1024
library, gpus = CDLL(sys.argv[1]), c_int()

def call(name, *arguments):
    status = getattr(library, name)(*arguments)
    if status:
        sys.exit(f"error: {{name}} returned {{status}}")

if library.hipGetDeviceCount(byref(gpus)) or not gpus.value:
    sys.exit({_NO_DEVICE})
ranks = range(gpus.value)
communicators, buffers, values = (c_void_p * len(ranks))(), [c_void_p() for _ in ranks], (c_float * COUNT)()
size = c_size_t(sizeof(values))
call("ncclCommInitAll", communicators, gpus, None)
for rank in ranks:
    values[:] = [(rank + 1) * index for index in range(COUNT)]
    call("hipSetDevice", rank)
    call("hipMalloc", byref(buffers[rank]), size)
    call("hipMemcpy", buffers[rank], values, size, TO_DEVICE)
call("ncclGroupStart")
for rank in ranks:
    communicator = c_void_p(communicators[rank])
    call("ncclAllReduce", buffers[rank], buffers[rank], c_size_t(COUNT), FLOAT32, SUM, communicator, None)
call("ncclGroupEnd")
for rank in ranks:
    call("hipSetDevice", rank)
    call("hipDeviceSynchronize")
    call("hipMemcpy", values, buffers[rank], size, TO_HOST)
    if list(values) != [sum(each + 1 for each in ranks) * index for index in range(COUNT)]:
        sys.exit(f"error: GPU {{rank}} holds a wrong sum after the all-reduce")
for rank in ranks:
    call("ncclCommDestroy", c_void_p(communicators[rank]))
print(f"\\nan all-reduce over {{len(ranks)}} GPUs gives the right sums")
"""


class Details(TypedDict, total=False):
    library: str
    platform: PlatformDict
    needed_targets: list[str]
    gpu_targets: list[str]
    key: str
    pins: dict[str, str]
    default_ref: str | None


def loaded_version(session: Session, library: str | Path, env: Mapping[str, str]) -> tuple[str, str]:
    """The version, and the file that the loader took. In a process of its own, since loading may crash."""
    done = session.run([sys.executable, "-I", "-c", _VERSION, library], "Loading RCCL", env=env, timeout=_TIMEOUT)
    # A runtime may write lines of its own as the process ends.
    code, path = re.findall(r"^loaded: (\d+) (.*)$", done.output, re.MULTILINE)[-1]
    return version_from_code(int(code)), path


def _prove(session: Session, receipt: Receipt) -> Iterator[Check]:
    platform, library = (
        Platform(**receipt.details_as(Details)["platform"]),
        Path(receipt.path, receipt.details_as(Details)["library"]),
    )
    env = session.stack_env(first=receipt)
    report = inspect(str(library.resolve()))
    # By name, as a program would find it: a stale loader cache or another copy on the path shows here.
    name = report["binaries"][0]["soname"] or library.name
    version, loaded = loaded_version(session, name, env)
    if os.path.realpath(loaded) != os.path.realpath(library):
        raise StackError("wrong-version", f"{name} loads from {loaded}, and not from {library.parent}.", "Remove that.")
    if version != receipt.version:
        raise StackError("wrong-version", f"{library} answers {version}, and not {receipt.version}.", "Apply again.")
    yield passed("version", f"{name} loads, and answers {version}")

    missing = platform.missing_targets(report, receipt.details_as(Details)["needed_targets"])
    held = ", ".join(platform.language.targets_in(report))
    if missing:
        message = f"{library.resolve()} has no code for {', '.join(missing)}, only for: {held or 'nothing'}."
        raise StackError(
            "rocm-gfx-not-built", message, "Build a source that supports these GPUs, or correct gpu_targets."
        )
    yield (
        passed("targets", f"it holds code for {held}") if held else skipped("targets", "its format does not show them")
    )
    yield all_reduce(session, name, env)


def all_reduce(session: Session, library: str, env: Mapping[str, str]) -> Check:
    launcher = session.params.get("launcher") or []
    if not (launcher or gpu_access.usable()):
        return skipped("all-reduce", "there is no GPU to run it on")
    doing = "Running an all-reduce"
    command = [*launcher, sys.executable, "-I", "-c", _ALL_REDUCE, library]
    # Between GPUs that cannot reach each other it hangs. A launcher's queue may take any time.
    done = session.run(command, doing, env=env, check=False, timeout=None if launcher else _TIMEOUT)
    if done.status == _NO_DEVICE:
        return skipped("all-reduce", "HIP sees no GPU to run it on")
    if done.status:
        raise command_error(doing, done)
    return passed("all-reduce", next(line for line in done.output.splitlines() if line.startswith("an all-reduce")))


COMPONENT = HostComponent("rccl", _prove)
