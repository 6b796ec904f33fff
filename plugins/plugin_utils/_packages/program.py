"""Finds uv. The package depends on it, and a bare collection fetches it into the controller's store."""

from __future__ import annotations

import importlib.util
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...module_utils._base.errors import StackError
from ...module_utils._base.files import locked, remove
from ...module_utils._base.process import query
from ...module_utils._base.redact import redact_text
from ...module_utils._net.pip_settings import RUN_PIP

_REQUIREMENTS = ("uv>=0.8", "tomli; python_version < '3.11'")

_REMEDIES = (
    ("valid UTF-8", "Save it as UTF-8."),
    ("offline|[Bb]uilding source|[Gg]it ", "Give an address or a folder its package's name: NAME @ URL."),
    ("", "Correct it. It has to be in pip's format, with lines such as NAME==VERSION, and not in conda's."),
)


def find(store: Path, env: Mapping[str, str]) -> str:
    """`env` says where pip looks for it."""
    if importlib.util.find_spec("uv") and (sys.version_info >= (3, 11) or importlib.util.find_spec("tomli")):
        import uv

        return uv.find_uv_bin()
    folder = store / "tools" / f"uv-{os.uname().machine}-python3.{sys.version_info[1]}"
    with locked(folder.with_name(f"{folder.name}.lock")):
        if not (folder / "bin" / "uv").exists():
            _fetch(folder, env)
    sys.path.append(str(folder))  # For tomli.
    return str(folder / "bin" / "uv")


def read_with(uv: str, arguments: Sequence[str], file: Path, builds: bool = False) -> str:
    """Has uv read a file, with no network and without running anything of a package's. Returns what it says.

    `builds` lets a dry run choose what would have to be built.
    """
    env = {name: value for name, value in os.environ.items() if not name.startswith("UV_")}
    options = ["--offline", "--no-config", "--no-cache", "--color=never", f"--python={sys.executable}"]
    options += [] if builds else ["--no-build"]
    done = subprocess.run(
        [uv, *arguments, *options], env=env, cwd=file.parent, capture_output=True, text=True, check=False
    )
    if done.returncode:
        reason = redact_text(
            " ".join(re.sub(r"[^\x00-\x7f]|^(warning:|Using ).*|\berror: ", " ", done.stderr, flags=re.M).split())
        )
        remedy = next(remedy for sign, remedy in _REMEDIES if re.search(sign, reason))
        raise StackError("bad-value", f"{file} cannot be read: {reason[:500]}", remedy)
    return done.stderr


def _fetch(folder: Path, env: Mapping[str, str]) -> None:
    staging = folder.with_name(f"{folder.name}.partial")
    remove(staging)
    options = ["--only-binary=:all:", "--no-cache-dir", "--retries=1", "--timeout=15", f"--target={staging}"]
    pip = [sys.executable, "-I", "-c", RUN_PIP, "install", *options, *_REQUIREMENTS]
    done = query(pip, {**env, "PIP_USER": "0", "PIP_REQUIRE_VIRTUALENV": "0", "PIP_NO_INPUT": "1"}, timeout=600)
    if done.status:
        reason = done.output.strip().rpartition("\n")[2]
        raise StackError("network-failure", f"the controller has no uv, and pip cannot fetch it: {reason}")
    remove(folder)
    os.rename(staging, folder)
