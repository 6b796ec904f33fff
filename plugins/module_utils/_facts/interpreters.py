"""Finds the host's Pythons, and asks one about itself."""

from __future__ import annotations

import ast
import glob
import os
import re
import shutil
import sys
from typing import Mapping, TypedDict

from .._base.process import query
from .._base.versions import satisfies, series

_CONDA_HOMES = ("~/miniconda3", "~/miniforge3", "~/anaconda3", "~/micromamba", "~/.conda", "/opt/conda")
# The probe runs it on every host, and importing json, glob or importlib.util would double its time.
# So would asking setuptools' finder for pip, which is therefore asked last.
_DESCRIBE = """
import os, sys, sysconfig
def find(name, finders):
    return next(filter(None, (each.find_spec(name, None) for each in finders if hasattr(each, "find_spec"))), None)
conda = os.path.join(sys.prefix, "conda-meta")
paths, isolated = sysconfig.get_paths(), sys.prefix != sys.base_prefix
print(ascii({
    "version": "%d.%d.%d" % sys.version_info[:3],
    "executable": sys.executable,
    "prefix": sys.prefix,
    "abi": sysconfig.get_config_var("SOABI"),
    "site_packages": paths["platlib"],
    "scripts": paths["scripts"],
    "writable": os.access(paths["platlib"], os.W_OK),
    "read_only": os.path.isdir(paths["platlib"]) and bool(os.statvfs(paths["platlib"]).f_flag & os.ST_RDONLY),
    "headers": os.path.exists(os.path.join(paths["include"], "Python.h")),
    "conda": os.path.isdir(os.path.join(sys.base_prefix, "conda-meta")),
    "conda_mpi": [name[:-5] for name in os.listdir(conda) if "mpi" in name] if os.access(conda, os.R_OK) else [],
    "torch": next(iter(getattr(find("torch", sys.meta_path), "submodule_search_locations", None) or ()), None),
    "venv": isolated,
    "pip": find("pip", reversed(sys.meta_path)) is not None,
    "ensurepip": find("ensurepip", sys.meta_path) is not None,
    "externally_managed": not isolated and os.path.exists(os.path.join(paths["stdlib"], "EXTERNALLY-MANAGED")),
}))
"""


class Python(TypedDict):
    version: str
    executable: str
    prefix: str
    abi: str
    site_packages: str
    scripts: str
    writable: bool
    read_only: bool
    headers: bool
    conda_mpi: list[str]
    torch: str | None
    pip: bool
    ensurepip: bool
    externally_managed: bool


def describe(python: str, env: Mapping[str, str]) -> Python | None:
    """None if `python`, a path or a name on PATH, is no working Python 3."""
    program = shutil.which(os.path.expanduser(python), path=env.get("PATH"))
    done = query([program, "-IB", "-c", _DESCRIBE], env) if program else None
    try:
        return ast.literal_eval(done.output.splitlines()[-1]) if done else None
    except (ValueError, SyntaxError, IndexError):
        return None


def choose(name: str, env: Mapping[str, str]) -> Python | None:
    """Describes the Python that `name` means: a path, a command, or a version such as 3 or 3.10."""
    if not re.fullmatch(r"[\d.]+", name):
        return describe(name, env)
    fallback = None
    for candidate in find_all(env):
        python = describe(candidate["path"], env) if satisfies(candidate["version"], series(name)) else None
        if python and satisfies(python["version"], name):
            if python["ensurepip"]:
                return python
            fallback = fallback or python
    return fallback


def find_all(env: Mapping[str, str]) -> list[dict[str, str]]:
    """`version` (major.minor) and `path` of each Python 3, ours first, judged by its name: none is started."""
    folders = [folder for folder in env.get("PATH", "").split(os.pathsep) if os.path.basename(folder) != "shims"]
    pyenv = env.get("PYENV_ROOT", "~/.pyenv")
    homes = [pattern for home in _CONDA_HOMES for pattern in (f"{home}/bin", f"{home}/envs/*/bin")]
    patterns = [*map(glob.escape, folders), *map(os.path.expanduser, [*homes, f"{pyenv}/versions/*/bin"])]
    found = {os.path.realpath(sys.executable): f"3.{sys.version_info[1]}"}
    for path in (path for pattern in patterns if pattern for path in sorted(glob.glob(f"{pattern}/python3.*"))):
        # conda also links python3.1 to python3.10, so the real name is the one to read.
        match = re.search(r"/python(3\.\d+)$", os.path.realpath(path))
        if match and os.access(path, os.X_OK):
            found.setdefault(os.path.realpath(path), match.group(1))
    return [{"version": version, "path": path} for path, version in found.items()]


def find_conda(env: Mapping[str, str]) -> str | None:
    """micromamba, mamba or conda. A shell that Ansible starts rarely has them on its PATH."""
    folders = [env.get("PATH", ""), *(os.path.expanduser(f"{home}/bin") for home in ("~/.local", *_CONDA_HOMES))]
    found = (shutil.which(name, path=os.pathsep.join(folders)) for name in ("micromamba", "mamba", "conda"))
    return env.get("MAMBA_EXE") or next(filter(None, found), env.get("CONDA_EXE"))
