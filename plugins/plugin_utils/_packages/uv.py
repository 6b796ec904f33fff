"""Has uv choose the packages for a host. Nothing is installed, and no package's code is run."""

from __future__ import annotations

import contextlib
import html
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from ...module_utils._base.errors import StackError
from ...module_utils._base.redact import redact_text
from ...module_utils._base.versions import fields
from ...module_utils._facts.distributions import name_of
from ...module_utils._net import index
from ...module_utils._net.download import file_name
from ...module_utils._net.index import Link
from . import dates, needs
from .release_files import ReleaseFiles
from .tasks import Chosen, Solution, Task, never

with contextlib.suppress(ImportError):  # ansible-core brings it, but not into its sanity test of imports.
    from packaging.version import Version

_SECONDS = 120
_PAGES_AT_ONCE = 8
_NO_EXTRA = re.compile(r"The package `([\w.-]+)[^`]*` does not have an extra named `([^`]+)`")
_ABSENT = re.compile(r"(\S+) was not found in|there (?:is no version|are no versions) of (\S+)")
_PIN = re.compile(r"^([\w.-]+)(?:==(\S+)| @ (\S+)).*\n(?: +# from (\S+))?", re.MULTILINE)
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


class Refused(Unchecked):
    """An index wants credentials that the controller lacks."""


class _Unsolved(Unchecked):
    """uv has found no solution, where pip might."""


def resolve(task: Task, uv: str, files: ReleaseFiles, folder: Path) -> Solution:
    """Raises StackError if the packages cannot be installed, and Unchecked."""

    def attempt(limited: Task) -> Solution | None:
        try:
            return _solve(limited, uv, files, folder, has_previews)
        except _Unsolved:
            return None
        except StackError as error:
            if error.id not in ("pip-conflict", "package-unavailable"):
                raise
            return None

    task, solution = _solve_or_force(task, uv, files, folder)
    has_previews = any(Version(each["version"]).is_prerelease for each in solution.chosen.values())
    return dates.hold(task, solution, attempt, files) if task.as_of else solution


def _solve_or_force(task: Task, uv: str, files: ReleaseFiles, folder: Path) -> tuple[Task, Solution]:
    """With the task that it took."""
    try:
        return task, _solve(task, uv, files, folder)
    except StackError as error:
        own = needs.as_constraints(task.requirements) if task.beside else []
        if error.id != "pip-conflict" or not (own or task.forced_by_later):
            raise
    # A version that an entry names stands against what the packages of earlier entries ask for.
    forced = replace(task, overrides=[*task.overrides, *task.forced_by_later])
    alone = _solve(replace(forced, beside=[]), uv, files, folder)
    if not task.beside:
        return forced, alone
    forced = replace(forced, overrides=[*forced.overrides, *own])
    return forced, _solve(forced, uv, files, folder)


def _solve(task: Task, uv: str, files: ReleaseFiles, parent: Path, may_preview: bool = True) -> Solution:
    folder = Path(tempfile.mkdtemp(dir=parent))
    _write_inputs(task, folder)
    unbuilt: list[str] = []
    offered: dict[str, dict[str, Link]] = {}
    requires: dict[tuple[str, str], list[str]] = {}
    pre, first_reason = task.pre, ""

    def offer(name: str, versions: Collection[str] | None = None) -> None:
        sdists = {} if {name, ":all:"} & set(task.only_binary) else files.sdists(name)
        offered[name] = {version: link for version, link in sdists.items() if versions is None or version in versions}
        for version in offered[name]:
            _write_stand_in(folder / "sdists", name, version, [])

    for name, versions in task.sdists.items():
        offer(name, versions)
    while True:
        _write_lines(folder / "overrides.txt", [*task.overrides, *map(never, unbuilt)])
        done = _compile(task, uv, files.env, folder, pre)
        if not done.returncode:
            chosen = _read_output(folder / "chosen.txt", files, offered, requires)
            unread = [
                (name, each["version"])
                for name, each in chosen.items()
                if each["kind"] == "sdist" and (name, each["version"]) not in requires
            ]
            if not unread:
                # What is installed, and an sdist, tell only the extras that require something.
                lacking = (each for each in _NO_EXTRA.findall(done.stderr) if chosen[each[0]]["kind"] == "wheel")
                return Solution(chosen, unbuilt, [f"{name} has no extra {extra}." for name, extra in lacking])
            for name, version in unread:
                requires[name, version] = files.requirements(offered[name][version])
                _write_stand_in(folder / "sdists", name, version, requires[name, version])
            continue
        reason = " ".join(re.sub(r"(?m)[^\x00-\x7f]|\berror: |^warning: .*", " ", done.stderr).split())
        first_reason = reason if pre == task.pre else first_reason
        sources = [name for name in map(name_of, _NO_WHEEL.findall(reason)) if name not in (*unbuilt, *offered)]
        for name in sources:
            offer(name)
            unbuilt += [] if offered[name] else [name]
        if not sources and "pre-release" in reason and may_preview and not pre:
            pre = True  # pip takes one that any requirement names, or where there is nothing else.
        elif not sources:
            _require_access(reason, files)
            raise _failure(task, redact_text(first_reason or reason))


def _require_access(reason: str, files: ReleaseFiles) -> None:
    """uv takes an index that wants a login for one that lacks the package."""
    settings = {"index-url": "".join(files.task.indexes[:1]), "extra-index-url": " ".join(files.task.indexes[1:])}
    for name in _ABSENT.findall(reason)[:1] if files.task.indexes else ():
        try:
            index.require_access(name_of("".join(name)), settings, files.env)
        except StackError as error:
            raise Refused(error.message) from None


def _write_inputs(task: Task, folder: Path) -> None:
    _write_lines(folder / "asked.txt", [*([] if task.project else task.requirements), *task.beside])
    _write_lines(folder / "constraints.txt", task.constraints)
    _write_lines(folder / "files.html", (f'<a href="{html.escape(url)}"></a>' for url in task.files))
    # uv keeps the versions that its output file has.
    _write_lines(folder / "chosen.txt", (f"{name}=={version}" for name, version in task.preferred.items()))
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
        *(
            uv,
            "pip",
            "compile",
            "asked.txt",
            "--no-config",
            "--no-header",
            "--output-file=chosen.txt",
            "--no-annotate",
            "--emit-index-annotation",
        ),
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
        return (_Unsolved if unsolvable else Unchecked)(f"uv says: {reason[:400]}")
    why = re.sub(r"^[: ]*(cause: *)?|we can conclude that ", "", why)[:900]
    asked = redact_text(", ".join([*task.requirements, *task.beside])[:600])
    if _NOT_THERE.search(why):
        remedy = next(remedy for sign, remedy in _REMEDIES if re.search(sign, why))
        return StackError("package-unavailable", f"No index has all of {asked} for Python {task.python}. {why}", remedy)
    named = set(map(name_of, re.findall(r"\w[\w.-]*", why)))
    limits = ", ".join(line for line in task.constraints if name_of(line) in named)
    held = f" Another entry, the stack or pip's own constraints hold it to {limits}." if limits else ""
    remedy = f"Choose versions that agree.{held}"
    return StackError("pip-conflict", f"{asked} cannot be installed together. {why}", remedy)


def _read_output(
    path: Path,
    files: ReleaseFiles,
    sdists: Mapping[str, Mapping[str, Link]],
    requires: Mapping[tuple[str, str], list[str]],
) -> dict[str, Chosen]:
    task = files.task
    addressed = {name_of(text): address for text in task.requirements for address in re.findall(r"@\s*(\S+)", text)[:1]}

    def chosen(name: str, version: str, address: str, origin: str) -> Chosen:
        kind, link = "wheel", files.link(addressed.get(name, address)) if address else None
        if link:
            version = file_name(link.url).split("-")[1]
        elif name in task.installed and Version(task.installed[name]["version"]) == Version(version):
            kind, link = "installed", Link("", None)
        else:
            link = files.wheel(name, version, [origin] if origin.startswith("http") else task.indexes)
        if not link and version not in sdists.get(name, ()):
            raise Unchecked(f"no index lists the file of {name} {version} that uv has chosen.")
        kind, link = (kind, link) if link else ("sdist", sdists[name][version])
        own = requires.get((name, version), [])
        return Chosen(version=version, kind=kind, url=link.url, sha256=link.sha256, requires=own, as_of="")

    pins = _PIN.findall(path.read_text())
    with ThreadPoolExecutor(_PAGES_AT_ONCE) as pool:
        return dict(zip((pin[0] for pin in pins), pool.map(lambda pin: chosen(*pin), pins), strict=True))
