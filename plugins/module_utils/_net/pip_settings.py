"""Where a machine's pip looks for packages, as pip itself says."""

from __future__ import annotations

import ast
import os
import re
from pathlib import Path
from typing import Mapping, Sequence
from urllib.parse import unquote, urlsplit

from .._base.errors import StackError
from .._base.process import query

NAMES = ("index-url", "extra-index-url", "find-links", "no-index", "cert", "proxy")
# A Python without pip still has the wheel that its venvs get theirs from.
_FIND_PIP = """
import glob, runpy, sys, sysconfig
for folder in (sysconfig.get_config_var("WHEEL_PKG_DIR"), sysconfig.get_path("stdlib") + "/ensurepip/_bundled",
               "/usr/share/python-wheels"):
    sys.path += glob.glob(folder + "/pip-*.whl") if folder else []
"""
RUN_PIP = _FIND_PIP + 'runpy.run_module("pip", run_name="__main__")'
_RUN_EACH = f"""{_FIND_PIP}
for command in sys.argv[1:]:
    sys.argv[1:] = command.split()
    try:
        runpy.run_module("pip", run_name="__main__")
    except SystemExit:
        pass
"""


def pip_settings(python: str, env: Mapping[str, str], names: Sequence[str] = NAMES) -> dict[str, str]:
    # In one process, since a pip that runs from its wheel takes seconds to start.
    said = _pip(python, env, "config list", *([] if env.get("PIP_INDEX_URL") else ["download --help"]))
    from_files, settings = _listed(said, "install"), {}
    for name in names:
        value = env.get("PIP_" + name.upper().replace("-", "_")) or from_files.get(name)
        if value:
            settings[name] = value
    if "index-url" not in settings:
        default = re.search(r"--index-url\b.*?\(default:? (https?://[^\s)]+)", said, re.DOTALL)
        settings.update({"default-index-url": default.group(1)} if default else {})
    return settings


def configured(python: str, env: Mapping[str, str], command: str) -> dict[str, str]:
    """What pip's configuration files say for one of its commands."""
    return _listed(_pip(python, env, "config list"), command)


def _listed(output: str, command: str) -> dict[str, str]:
    listed = re.findall(r"^([^\s.]+)\.(\S+?)=(['\"].*['\"])$", output, re.MULTILINE)
    return {
        name: ast.literal_eval(value)
        for wanted in ("global", command)
        for section, name, value in listed
        if section == wanted
    }


def _pip(python: str, env: Mapping[str, str], *commands: str) -> str:
    return query([python, "-I", "-c", _RUN_EACH, *commands], {**env, "COLUMNS": "1000"}, timeout=120).output


def local_path(url: str) -> Path | None:
    if url.startswith("file:"):
        return Path(unquote(urlsplit(url).path))
    return None if "://" in url else Path(os.path.abspath(os.path.expanduser(url)))


def is_on(value: str | None) -> bool:
    return (value or "").lower() in ("1", "true", "yes", "on")


def main_index(settings: Mapping[str, str]) -> str:
    index = settings.get("index-url") or settings.get("default-index-url")
    if not index:
        message = "No package index is set, and there is no pip to ask for its own."
        raise StackError("package-missing", message, "Set gpufleet_indexes, or install pip.")
    return index
