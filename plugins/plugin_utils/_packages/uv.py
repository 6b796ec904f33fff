"""Has uv choose the packages for a host. Nothing is installed, and no package's code is run."""

from __future__ import annotations

import contextlib
import html
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypedDict

from ...module_utils._base.errors import StackError
from ...module_utils._base.redact import redact_text
from ...module_utils._base.versions import fields
from ...module_utils._facts.distributions import name_of
from ...module_utils._net.download import file_name
from ...module_utils._net.index import Link
from ...module_utils._tools.requirements import Installed
from . import needs, toml
from .sdists import Sdists

with contextlib.suppress(ImportError):  # ansible-core brings it, but not into its sanity test of imports.
    from packaging.version import Version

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


class Chosen(TypedDict):
    version: str
    kind: str
    """`wheel`, `sdist`, or `installed` if the host's own will do."""
    url: str
    sha256: str | None
    size: int | None
    requires: list[str]
    """Of an sdist."""


class Refused(Unchecked):
    """An index wants credentials that the controller lacks."""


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
    beside: list[str] = field(default_factory=list)
    """Requirements of other entries, which have to stay met."""
    overrides: list[str] = field(default_factory=list)
    forced_by_later: list[str] = field(default_factory=list)
    """More overrides, if there is no solution without them."""
    files: list[str] = field(default_factory=list)
    project: list[str] = field(default_factory=list)
    hashes: dict[str, list[str]] = field(default_factory=dict)
    only_binary: list[str] = field(default_factory=list)
    insecure_hosts: list[str] = field(default_factory=list)
    dependencies: bool = True
    pre: bool = False


def resolve(task: Task, uv: str, sdists: Sdists, folder: Path) -> tuple[dict[str, Chosen], list[str]]:
    """The packages, and those that were left out since nothing tells what they need.

    Raises StackError if they cannot be installed, and Unchecked.
    """
    try:
        return _solve(task, uv, sdists, folder)
    except StackError as error:
        own = needs.as_constraints(task.requirements) if task.beside else []
        if error.id != "pip-conflict" or not (own or task.forced_by_later):
            raise
    # A version that an entry names stands against what the packages of earlier entries ask for.
    forced = replace(task, overrides=[*task.overrides, *task.forced_by_later])
    alone = _solve(replace(forced, beside=[]), uv, sdists, folder)
    return _solve(replace(forced, overrides=[*forced.overrides, *own]), uv, sdists, folder) if task.beside else alone


def _solve(task: Task, uv: str, sdists: Sdists, parent: Path) -> tuple[dict[str, Chosen], list[str]]:
    folder = Path(tempfile.mkdtemp(dir=parent))
    _write_inputs(task, folder)
    unbuilt: list[str] = []
    offered: dict[str, dict[str, Link]] = {}
    requires: dict[tuple[str, str], list[str]] = {}
    pre, first_reason = task.pre, ""
    while True:
        _write_lines(folder / "overrides.txt", [*task.overrides, *map(never, unbuilt)])
        done = _compile(task, uv, sdists.env, folder, pre)
        if not done.returncode:
            chosen = _read_lock(folder / "pylock.toml", task, offered, requires)
            unread = [
                (name, each["version"])
                for name, each in chosen.items()
                if each["kind"] == "sdist" and (name, each["version"]) not in requires
            ]
            if not unread:
                return chosen, unbuilt
            for name, version in unread:
                requires[name, version] = sdists.requirements(offered[name][version])
                _write_stand_in(folder / "sdists", name, version, requires[name, version])
            continue
        reason = " ".join(re.sub(r"[^\x00-\x7f]|\berror: ", " ", done.stderr).split())
        first_reason = reason if pre == task.pre else first_reason
        sources = [name for name in map(name_of, _NO_WHEEL.findall(reason)) if name not in (*unbuilt, *offered)]
        for name in sources:
            offered[name] = (
                {}
                if {name, ":all:"} & set(task.only_binary)
                else sdists.offered(name, task.python, task.indexes, task.links, task.files)
            )
            unbuilt += [] if offered[name] else [name]
            for version in offered[name]:
                _write_stand_in(folder / "sdists", name, version, [])
        if not sources and "pre-release" in reason and not pre:
            pre = True  # pip takes one that any requirement names, or where there is nothing else.
        elif not sources:
            raise _failure(task, redact_text(first_reason or reason))


def never(name: str) -> str:
    """An override that leaves a package out."""
    return f"{name}; sys_platform == 'none'"


def _write_inputs(task: Task, folder: Path) -> None:
    _write_lines(folder / "asked.txt", [*([] if task.project else task.requirements), *task.beside])
    _write_lines(folder / "constraints.txt", task.constraints)
    _write_lines(folder / "files.html", (f'<a href="{html.escape(url)}"></a>' for url in task.files))
    # uv keeps the versions that its output file has.
    kept = ", ".join(f'{{name = "{name}", version = "{version}"}}' for name, version in task.preferred.items())
    (folder / "pylock.toml").write_text(f'lock-version = "1.0"\ncreated-by = "gpufleet"\npackages = [{kept}]\n')
    for name in ("installed", "sdists"):
        (folder / name).mkdir()
    # What is installed will do, such as a vendor's torch, though no index has it.
    for name, each in task.installed.items():
        _write_stand_in(folder / "installed", name, each["version"], each["requires"])


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines))


def _write_stand_in(folder: Path, name: str, version: str, requires: Sequence[str]) -> None:
    """A wheel of metadata alone."""
    stem = f"{name.replace('-', '_')}-{version}"
    extras = {extra for line in requires for extra in re.findall(r"extra *== *['\"]([\w.-]+)", line)}
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    lines += [*(f"Provides-Extra: {each}" for each in sorted(extras)), *(f"Requires-Dist: {each}" for each in requires)]
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join([*lines, ""]))


def _compile(task: Task, uv: str, env: Mapping[str, str], folder: Path, pre: bool) -> subprocess.CompletedProcess[str]:
    argv = [
        *(uv, "pip", "compile", "asked.txt", "--quiet", "--no-config", "--no-header", "--output-file=pylock.toml"),
        *(
            "--constraint=constraints.txt",
            "--override=overrides.txt",
            "--no-build",
            "--index-strategy=unsafe-best-match",
        ),
        *(f"--python={sys.executable}", f"--python-version={task.python}", f"--python-platform={_platform(task)}"),
        *(f"--allow-insecure-host={host}" for host in task.insecure_hosts),
        *task.project,
        *(["--prerelease=allow"] if pre else []),
        *([] if task.dependencies else ["--no-deps"]),
        *([] if task.indexes else ["--no-index"]),
    ]
    # Addresses go through the environment, so that no password shows in the list of processes.
    own = {
        "UV_DEFAULT_INDEX": "".join(task.indexes[:1]),
        "UV_INDEX": " ".join(task.indexes[1:]),
        "UV_FIND_LINKS": ",".join(
            [*(str(folder / name) for name in ("installed", "sdists", "files.html")), *task.links]
        ),
        "UV_CACHE_DIR": str(folder.parents[1] / "uv"),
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
    if re.search(r"401 Unauthorized|403 Forbidden", reason):
        return Refused(f"an index refused the controller's credentials. uv says: {reason[:400]}")
    _unused, unsolvable, why = reason.partition("No solution found when resolving dependencies")
    inexact = "platform tag" in why and fields(task.glibc)[1] not in _GLIBC_MINORS
    if not unsolvable or inexact or re.search(r"could not be queried|invalid (metadata|package)|no usable wheels", why):
        return Unchecked(f"uv says: {reason[:400]}")
    why = re.sub(r"^[: ]*(cause: *)?|we can conclude that ", "", why)[:900]
    asked = redact_text(", ".join([*task.requirements, *task.beside])[:600])
    if _NOT_THERE.search(why):
        remedy = next(remedy for sign, remedy in _REMEDIES if re.search(sign, why))
        return StackError("package-unavailable", f"No index has all of {asked} for Python {task.python}. {why}", remedy)
    named = set(map(name_of, re.findall(r"\w[\w.-]*", why)))
    limits = ", ".join(line for line in task.constraints if name_of(line) in named)
    held = f" An earlier entry, the stack or pip's own constraints hold it to {limits}." if limits else ""
    remedy = f"Choose versions that agree.{held}"
    return StackError("pip-conflict", f"{asked} cannot be installed together. {why}", remedy)


def _read_lock(
    path: Path, task: Task, sdists: Mapping[str, Mapping[str, Link]], requires: Mapping[tuple[str, str], list[str]]
) -> dict[str, Chosen]:
    chosen: dict[str, Chosen] = {}
    for package in toml.read(path).get("packages", ()):
        name, version = package["name"], package["version"]
        listed = package.get("wheels") or [package["archive"]]
        urls = (each.get("url") or (path.parent / each["path"]).resolve().as_uri() for each in listed)
        files = [
            Chosen(
                version=version,
                kind="wheel",
                url=url,
                sha256=each.get("hashes", {}).get("sha256"),
                size=each.get("size"),
                requires=[],
            )
            for url, each in zip(urls, listed, strict=True)
        ]
        real = [each for each in files if not each["url"].startswith(path.parent.resolve().as_uri())]
        allowed = [each for each in real if each["sha256"] in (None, *task.hashes.get(name, [each["sha256"]]))]
        if (
            name in task.installed
            and Version(task.installed[name]["version"]) == Version(version)
            and "archive" not in package
        ):
            chosen[name] = {**files[0], "kind": "installed", "url": "", "sha256": None}
        elif real:
            chosen[name] = max(allowed or real, key=_fit)
        else:
            link = sdists[name][version]
            chosen[name] = {
                **files[0],
                "kind": "sdist",
                "url": link.url,
                "sha256": link.sha256,
                "requires": requires.get((name, version), []),
            }
    return chosen


def _fit(wheel: Chosen) -> tuple[bool, bool, bool, tuple[int, ...], int, list[str]]:
    """All run on the host. As in pip, the one that is most particular to it goes first, and then the latest build."""
    *start, python, abi, platforms = file_name(wheel["url"]).removesuffix(".whl").split("-")
    glibc = [
        int(minor) for minor in re.findall(r"manylinux_2_(\d+)", platforms.replace("manylinux2014", "manylinux_2_17"))
    ]
    return (
        platforms != "any",
        abi not in ("none", "abi3"),
        abi != "none",
        fields(python[3:]),
        max(glibc, default=0),
        start[2:],
    )
