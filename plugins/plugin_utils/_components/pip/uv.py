"""Has uv choose what pip would install on a host. Nothing is installed, and no package's code is run."""

from __future__ import annotations

import re
import subprocess
import sys
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ....module_utils._base.errors import StackError
from ....module_utils._base.redact import redact_text
from ....module_utils._base.versions import fields
from ....module_utils._components.pip.survey import Installed
from ....module_utils._facts.distributions import name_of

_SECONDS = 120
_GLIBC_MINORS = (17, 28, *range(31, 41))
_NO_WHEEL = re.compile(r"Wheels are required for `([\w.-]+)`")
_NOT_THERE = re.compile(
    r"there is no version of|there are no versions of|was not found in|no wheels with a matching|only \S+ is available"
    r"|only the following versions of|does not satisfy Python"
)
_REMEDIES = (
    (
        r"Python (ABI|version|implementation) tag|satisfy Python",
        "Choose another release, or a gpufleet_python that it supports.",
    ),
    (r"platform tag", "Choose a release that supports this host's processor and C library."),
    (
        r"no version of \S+\+\w",
        "A version with a label, such as +cu126, is on its maker's index: name that in index_url.",
    ),
    ("", "Check the name, the version and the indexes; a preview needs pre: true."),
)


class Unchecked(Exception):
    """Why uv cannot tell what pip would do."""


class Chosen(NamedTuple):
    version: str
    url: str
    size: int | None


@dataclass
class Task:
    """All that decides the outcome, so hosts with equal tasks share one."""

    requirements: list[str]
    python: str
    machine: str
    glibc: str
    indexes: list[str]
    """The main one first."""
    links: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    installed: dict[str, Installed] = field(default_factory=dict)
    preferred: dict[str, str] = field(default_factory=dict)
    """The versions that stay if they fit."""
    insecure_hosts: list[str] = field(default_factory=list)
    dependencies: bool = True
    pre: bool = False


def resolve(task: Task, uv: str, env: Mapping[str, str], folder: Path) -> tuple[dict[str, Chosen], list[str]]:
    """The packages, and those that were left out since they would have to be built to tell what they need.

    Raises StackError if pip would fail, and Unchecked.
    """
    _write_inputs(task, folder)
    unbuilt: list[str] = []
    pre, first_reason = task.pre, ""
    while True:
        (folder / "unbuilt.txt").write_text("".join(f"{name}; sys_platform == 'none'\n" for name in unbuilt))
        done = _compile(task, uv, env, folder, pre)
        if not done.returncode:
            return _read_lock(folder / "pylock.toml"), unbuilt
        reason = " ".join(re.sub(r"[^\x00-\x7f]|\berror: ", " ", done.stderr).split())
        first_reason = reason if pre == task.pre else first_reason
        sources = [name for name in map(name_of, _NO_WHEEL.findall(reason)) if name not in unbuilt]
        if sources:
            unbuilt += sources
        elif "pre-release" in reason and not pre:
            pre = True  # pip takes one that any requirement names, or where there is nothing else.
        else:
            raise _failure(task, redact_text(first_reason or reason))


def _write_inputs(task: Task, folder: Path) -> None:
    (folder / "asked.txt").write_text("".join(f"{line}\n" for line in task.requirements))
    (folder / "constraints.txt").write_text("".join(f"{line}\n" for line in task.constraints))
    # uv keeps the versions that its output file has.
    kept = ", ".join(f'{{name = "{name}", version = "{version}"}}' for name, version in task.preferred.items())
    (folder / "pylock.toml").write_text(f'lock-version = "1.0"\ncreated-by = "gpufleet"\npackages = [{kept}]\n')
    # pip is content with what is installed, such as a vendor's torch, though no index has it.
    (folder / "installed").mkdir()
    for name, each in task.installed.items():
        stem = f"{name.replace('-', '_')}-{each['version']}"
        extras = {extra for line in each["requires"] for extra in re.findall(r"extra *== *['\"]([\w.-]+)", line)}
        lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {each['version']}"]
        lines += [*(f"Provides-Extra: {x}" for x in sorted(extras)), *(f"Requires-Dist: {x}" for x in each["requires"])]
        with zipfile.ZipFile(folder / "installed" / f"{stem}-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join([*lines, ""]))


def _compile(task: Task, uv: str, env: Mapping[str, str], folder: Path, pre: bool) -> subprocess.CompletedProcess[str]:
    argv = [
        *(uv, "pip", "compile", "asked.txt", "--quiet", "--no-config", "--no-header", "--output-file=pylock.toml"),
        *("--constraint=constraints.txt", "--override=unbuilt.txt", "--no-build", "--index-strategy=unsafe-best-match"),
        *(f"--python={sys.executable}", f"--python-version={task.python}", f"--python-platform={_platform(task)}"),
        *(f"--allow-insecure-host={host}" for host in task.insecure_hosts),
        *(["--prerelease=allow"] if pre else []),
        *([] if task.dependencies else ["--no-deps"]),
        *([] if task.indexes else ["--no-index"]),
    ]
    # Addresses go through the environment, so that no password shows in the list of processes.
    own = {
        "UV_DEFAULT_INDEX": "".join(task.indexes[:1]),
        "UV_INDEX": " ".join(task.indexes[1:]),
        "UV_FIND_LINKS": ",".join([str(folder / "installed"), *task.links]),
        "UV_CACHE_DIR": str(folder.parent / "uv"),
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_HTTP_RETRIES": "1",
        "UV_NO_WRAP": "1",
        "NO_COLOR": "1",
    }
    variables = {name: value for name, value in env.items() if not name.startswith("UV_")}
    variables.update({name: value for name, value in own.items() if value})
    try:
        return subprocess.run(
            argv,
            env=variables,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise Unchecked(f"the indexes did not answer the controller within {_SECONDS} seconds") from None


def _platform(task: Task) -> str:
    minor = max((each for each in _GLIBC_MINORS if (2, each) <= fields(task.glibc)), default=None)
    if not minor:
        raise Unchecked("uv knows no platform with this C library")
    return f"{task.machine}-manylinux_2_{minor}"


def _failure(task: Task, reason: str) -> Exception:
    _unused, unsolvable, why = reason.partition("No solution found when resolving dependencies")
    inexact = "platform tag" in why and fields(task.glibc)[1] not in _GLIBC_MINORS
    if not unsolvable or inexact or re.search(r"could not be queried|invalid (metadata|package)|no usable wheels", why):
        return Unchecked(f"uv says: {reason[:400]}")
    why = re.sub(r"^[: ]*(cause: *)?|we can conclude that ", "", why)[:900]
    asked = redact_text(", ".join(task.requirements))
    if _NOT_THERE.search(why):
        remedy = next(remedy for sign, remedy in _REMEDIES if re.search(sign, why))
        return StackError("package-unavailable", f"No index has all of {asked} for Python {task.python}. {why}", remedy)
    named = set(map(name_of, re.findall(r"\w[\w.-]*", why)))
    limits = ", ".join(line for line in task.constraints if name_of(line) in named)
    held = f" An earlier entry, the stack or pip's own constraints hold it to {limits}." if limits else ""
    remedy = f"Choose versions that agree.{held}"
    return StackError("pip-conflict", f"{asked} cannot be installed together. {why}", remedy)


def _read_lock(path: Path) -> dict[str, Chosen]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    chosen = {}
    for package in tomllib.loads(path.read_text()).get("packages", ()):
        file = next(iter(package.get("wheels", ())), None) or package["archive"]
        url = file.get("url") or (path.parent / file["path"]).resolve().as_uri()
        chosen[package["name"]] = Chosen(package["version"], url, file.get("size"))
    return chosen
