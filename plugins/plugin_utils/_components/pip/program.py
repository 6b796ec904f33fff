"""Finds uv. The package depends on it, and a bare collection fetches it into the controller's store."""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Mapping
from pathlib import Path

from ....module_utils._base.errors import StackError
from ....module_utils._base.files import locked, remove
from ....module_utils._base.process import query
from ....module_utils._net.pip_settings import RUN_PIP

_REQUIREMENTS = ("uv>=0.8", "tomli; python_version < '3.11'")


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
