"""Proves a platform: its compiler builds a kernel that holds code for the targets, and the kernel computes."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Iterator, Mapping, Sequence, TypedDict

from ..._base.errors import StackError
from ..._base.process import Completed
from ..._facts.platforms.description import Platform, PlatformDict
from ..._inspect.report import inspect
from ..._install.component import HostComponent, Restorer
from ..._runtime import current_platform
from ..._runtime.checks import Check, passed, skipped
from ..._runtime.session import Session, command_error
from ..._state import receipts, watches
from ..._state.receipts import Receipt
from ..cuda.proof import KERNEL, run_kernel

_LACKS_TARGET = "unsupported-gpu-arch"


class Payload(TypedDict):
    platform: PlatformDict


class Details(TypedDict, total=False):
    platform: PlatformDict
    packages: list[str]
    """These, and the repositories, are ours to remove."""
    repositories: list[str]


def compile_kernel(
    session: Session, platform: Platform, env: Mapping[str, str], targets: Sequence[str], folder: Path
) -> Path:
    """Takes seconds, and fails as a long build would: for a target that the compiler lacks, or for missing files."""
    source, program = folder / f"proof{platform.language.suffix}", folder / "proof"
    source.write_text(platform.language.translate(KERNEL))
    flags = [] if platform.uses_hcc else platform.language.flags(targets)
    command = [platform.compiler, *flags, source.name, "-o", program.name]
    doing = f"Compiling a kernel with {platform}"
    done = session.run(command, doing, env={**env, **platform.target_variables(targets)}, cwd=folder, check=False)
    if done.status:
        raise _explained(platform, targets, doing, done)
    dropped = platform.missing_targets(inspect(str(program)), targets)
    if dropped:
        raise _lacks(platform, dropped, "It drops them without an error.")
    return program


def _explained(platform: Platform, targets: Sequence[str], doing: str, done: Completed) -> StackError:
    complaints = [line for line in done.output.splitlines() if "error" in line or "fatal" in line]
    refusals = [line for line in complaints if "invalid target" in line or "nsupported" in line]
    refused = [target for target in targets if any(target.replace("sm_", "compute_") in line for line in refusals)]
    if refused:
        return _lacks(platform, refused, refusals[0].strip())
    if any("device library" in line for line in complaints):
        return StackError(
            "rocm-device-libs-missing",
            f"{platform} lacks its device libraries: {complaints[0].strip()}",
            "Install rocm-device-libs, or name its amdgcn/bitcode folder in HIP_DEVICE_LIB_PATH.",
        )
    return command_error(doing, done)


def _lacks(platform: Platform, targets: Sequence[str], detail: str) -> StackError:
    message = f"The compiler of {platform} cannot build for {', '.join(targets)}. {detail}"
    return StackError(_LACKS_TARGET, message, "Correct gpu_targets, or use a release that knows these GPUs.")


def _prove(session: Session, receipt: Receipt) -> Iterator[Check]:
    platform = Platform(**receipt.details_as(Details)["platform"])
    if not os.path.isfile(platform.compiler):
        raise StackError("platform-not-found", f"{platform} no longer has {platform.compiler}.", "Install it again.")
    yield passed("version", str(platform))
    env = platform.environment(session.stack_env(first=receipt))
    gpus = [gpu for gpu in current_platform.gpus(env) if gpu["vendor"] == platform.traits.gpu_vendor]
    default = list(platform.language.targets_without_gpu)
    targets, lacking = platform.targets(None, gpus) or default, None
    with session.scratch() as folder:
        try:
            program = compile_kernel(session, platform, env, targets, folder)
        except StackError as error:
            if error.id != _LACKS_TARGET or targets == default:
                raise
            # It may be a display adapter, or the stack may be built for other hosts.
            targets, lacking = default, error.message
            session.warn(lacking)
            program = compile_kernel(session, platform, env, targets, folder)
        yield passed("compile", f"a kernel compiles and links for {', '.join(targets) or 'the default architecture'}")
        yield _list_devices(session, platform, env) if gpus else skipped("devices", "this host has no such device")
        yield skipped("run", lacking) if lacking else run_kernel(session, program, env)


def _list_devices(session: Session, platform: Platform, env: Mapping[str, str]) -> Check:
    """For the log. It is the kernel's run that decides whether the devices work."""
    tool, *arguments = platform.traits.device_tool.split()
    places = [env.get("PATH", ""), f"{platform.path}/{tool}/bin", "/opt/hyhal/bin"]
    program = session.which(tool, {"PATH": os.pathsep.join(places)})
    done = program and session.run([program, *arguments], "Listing the devices", env=env, check=False, timeout=120)
    if not done or done.status:
        return skipped("devices", f"{tool} {'cannot read them' if done else 'is not installed'}")
    return passed("devices", f"{tool} answers")


def _faults(receipt: Receipt) -> list[str]:
    return [
        f"{path} has changed" for path in watches.changed(each for each in receipt.watches if each["kind"] == "stamp")
    ]


def _restore(session: Session, receipt: Receipt) -> None:
    """Only env.sh changes. The later version's packages stay on the host, and stay ours."""
    later = receipts.find(session.prefix, receipt.id)
    if later:
        receipt.details = {**later.details, "platform": receipt.details["platform"]}


COMPONENT = HostComponent("platform", _prove, Restorer(_faults, _restore))
