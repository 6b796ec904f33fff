"""Installs a CUDA toolkit with NVIDIA's runfile."""

from __future__ import annotations

import contextlib
import os
import shlex
from pathlib import Path
from typing import Mapping

from ..._base import options
from ..._base.errors import StackError
from ..._base.files import locked, read_text, remove
from ..._base.process import Argument, Completed
from ..._install.ensure import ensure
from ..._install.transaction import Transaction
from ..._runtime import artifacts
from ..._runtime.call import Result
from ..._runtime.session import Session
from ..._state.receipts import Receipt
from ..._tools import cuda_layout
from . import proof, runfile_failures

OPTIONS: options.Options = {
    **options.INSTALL,
    **options.SOURCE,
    "version": {**options.VERSION, "required": True},
    "accept_eula": {"type": "bool", "default": False},
    "components": {"type": "list", "elements": "str", "choices": ["toolkit", "driver"], "default": ["toolkit"]},
    "host_compiler": {"type": "str"},
}

_USER_LOG = Path("/tmp/cuda-installer.log")
_ROOT_LOG = Path("/var/log/cuda-installer.log")
# What the installer changes as root, whatever its target. No flag turns this off.
_SIDE_EFFECTS = (
    "/usr/local/cuda",
    "/etc/ld.so.conf.d/cuda-*.conf",
    "/etc/ld.so.conf.d/gds-*.conf",
    "/usr/lib/pkgconfig/*-[0-9]*.[0-9].pc",
    "/usr/lib64/pkgconfig/*-[0-9]*.[0-9].pc",
    "/usr/share/applications/n*.desktop",
    "/var/log/nvidia/.uninstallManifests/*/*",
    "/var/log/nvidia/.uninstallManifests/*",
)


def run(session: Session) -> Result:
    return ensure(session, _install, proof.COMPONENT)


def _install(transaction: Transaction, receipt: Receipt) -> None:
    session = transaction.session
    with artifacts.using(session, "runfile") as runfile:
        side_effects = _SIDE_EFFECTS if os.geteuid() == 0 else ()
        # The installer's log has a fixed name, so two must not run at once.
        with locked(_USER_LOG.parent, session.progress), transaction.undoing(side_effects, Path(receipt.path)):
            _run_installer(session, runfile.path, Path(receipt.path))
        receipt.inputs["sha256"] = runfile.sha256
        cuda_layout.complete(receipt)
    if side_effects:  # The installer also put its folder into the loader's cache.
        transaction.update_loader_cache()


def _run_installer(session: Session, runfile: Path, folder: Path) -> None:
    log = _ROOT_LOG if os.geteuid() == 0 else _USER_LOG
    for stale in dict.fromkeys([_USER_LOG, log]):
        _remove_log(stale)
    with session.scratch() as temporary:
        env = {**session.env, "TMPDIR": str(temporary), "LANG": "C", "LC_ALL": "C"}
        # With DISPLAY it may open an xterm; with SUDO_USER it hands files to that user.
        env = {name: value for name, value in env.items() if name not in ("DISPLAY", "SUDO_USER")}
        # The installer refuses compilers that nvcc accepts. Preflight and the proof judge the compiler instead.
        flags = ["--silent", "--override", *(f"--{component}" for component in session.params["components"])]
        flags += [f"--toolkitpath={folder}", f"--defaultroot={folder}", "--no-man-page"]
        done = _start(session, runfile, flags, temporary, env)
    own_log = read_text(log) or ""
    with contextlib.suppress(OSError):
        remove(_USER_LOG)
    with contextlib.suppress(OSError):  # Our log is on the disk that the installer may have filled.
        session.log.write(f"==> {log}:\n{own_log}\n")
    failure = runfile_failures.explain(done, own_log, runfile, folder, session.work_dir)
    if failure:
        raise failure


def _start(session: Session, runfile: Path, flags: list[str], temporary: Path, env: Mapping[str, str]) -> Completed:
    """makeself's header has a shell read the arguments again, so paths that need quoting go past it."""
    doing = "Running NVIDIA's installer"
    with open(runfile, "rb") as stream:
        is_makeself = b"makeself" in stream.read(1024).lower()
    arguments = [*flags, f"--tmpdir={temporary}"]
    if not is_makeself or all(shlex.quote(word) == word for word in arguments):
        return session.run(["sh", runfile, *arguments], doing, env=env, check=False)
    command: list[Argument] = ["sh", runfile, "--noexec", "--nox11", "--target", "pkg"]
    done = session.run(command, "Unpacking NVIDIA's installer", env=env, cwd=temporary, check=False)
    if done.status:
        return done
    return session.run(["./cuda-installer", *flags], doing, env=env, cwd=temporary / "pkg", check=False)


def _remove_log(path: Path) -> None:
    try:
        remove(path)
    except PermissionError:
        owner = f"user {path.lstat().st_uid}"
        with contextlib.suppress(KeyError):
            owner = path.owner()
        raise StackError(
            "runfile-tmp-unusable",
            f"{path} belongs to {owner}, and NVIDIA's installer crashes when it cannot write that file.",
            f"Have its owner or root run: rm {path}",
        ) from None
