"""What a source tree says that it needs, read without running any of it."""

from __future__ import annotations

import ast
import configparser
import email.parser
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Final, TypedDict

from packaging.requirements import InvalidRequirement, Requirement

from .._collection import StackError
from .._encoding import encoding_of

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_NOT_FOR_USE = {"ci", "dev", "doc", "docs", "lint", "readthedocs", "test", "tests", "testing", "examples", "benchmark"}
_OTHER_DEVICES = {"ascend", "camb", "cpu", "hpu", "maca", "neuron", "npu", "openvino", "tpu", "xpu"}
_BUILDS_WITH_CUDA = re.compile(r"\bnvcc\b|CUDAExtension|CUDA_(HOME|ROOT|PATH)\b|find_package\(\s*CUDA")
_IMPORTS_TORCH = re.compile(r"^\s*(import torch\b|from torch[. ])", re.MULTILINE)
_STUB_BACKENDS = ("nvidia_stub", "wheel_stub")
_TEXT_ARGUMENTS: Final = ("name", "version")
_LIST_ARGUMENTS: Final = ("install_requires", "setup_requires")


@dataclass
class Declared:
    name: str | None = None
    version: str | None = None
    build: list[str] = field(default_factory=list)
    run: list[str] = field(default_factory=list)
    builds_with_cuda: bool = False
    is_stub: bool = False
    """It holds no source: its build downloads a binary from the vendor."""
    notes: list[str] = field(default_factory=list)


class _SetupArguments(TypedDict, total=False):
    name: str | None
    version: str
    install_requires: list[str]
    setup_requires: list[str]


def read(folder: Path, rocm: bool = False) -> Declared:
    """`rocm` chooses between requirement files that come in a CUDA and a ROCm variant."""
    pyproject = read_toml(folder / "pyproject.toml")
    project, system = pyproject.get("project", {}), pyproject.get("build-system", {})
    script = _text(folder / "setup.py")
    setup: _SetupArguments = {**_setup_cfg(folder / "setup.cfg"), **_setup_py(script)}
    metadata = email.parser.HeaderParser().parsestr(_text(folder / "PKG-INFO"))
    declared = Declared(
        name=metadata["Name"] or project.get("name") or setup.get("name"),
        version=metadata["Version"] or project.get("version") or setup.get("version"),
        builds_with_cuda=bool(_BUILDS_WITH_CUDA.search(script + _text(folder / "CMakeLists.txt"))),
        is_stub=system.get("build-backend", "").startswith(_STUB_BACKENDS),
    )
    build = [*system.get("requires", ()), *setup.get("setup_requires", ())]
    run = metadata.get_all("Requires-Dist") or _egg_requirements(folder)
    released = bool(run)
    run = run or [*project.get("dependencies", ()), *setup.get("install_requires", ())]
    for path, purpose in _requirement_files(folder, rocm):
        if purpose == "build":
            build += _lines(path, set())
        elif purpose == "run" and not released:
            run += _lines(path, set())
        elif not released:
            declared.notes.append(f"{path.relative_to(folder)} is left out: its name says that it is {purpose}.")
    if _IMPORTS_TORCH.search(script) and not any(re.match(r"torch\b(?!-)", line) for line in build):
        build.append("torch")
    declared.build, declared.run = _usable(build, declared.notes), _usable(run, declared.notes)
    return declared


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_text(path))
    except tomllib.TOMLDecodeError as error:
        raise StackError("bad-value", f"{path} is not TOML: {error}.", "Correct it.") from None


def _text(path: Path) -> str:
    data = path.read_bytes() if path.is_file() else b""
    return data.decode(encoding_of(data), "replace")


def _requirement_files(folder: Path, rocm: bool) -> Iterator[tuple[Path, str]]:
    paths = sorted([*folder.glob("requirements/*.txt"), *folder.glob("*requirements*.txt")])
    words = {path: set(re.split(r"[^a-z]+", path.stem.lower())) for path in paths}
    other_variant = "cuda" if rocm and any("rocm" in each for each in words.values()) else "rocm"
    for path in paths:
        if words[path] & {*_OTHER_DEVICES, other_variant}:
            yield path, "for another device"
        elif words[path] & _NOT_FOR_USE:
            yield path, "for development"
        else:
            yield path, "build" if "build" in words[path] else "run"


def _lines(path: Path, seen: set[Path]) -> Iterator[str]:
    if not path.is_file():
        raise StackError("source-missing", f"A requirements file includes {path}, which is not there.", "Correct it.")
    seen.add(path.resolve())
    for line in re.sub(r"\\\r?\n", " ", _text(path)).splitlines():
        line = re.sub(r"(^|\s)#.*|\s--hash[= ].*", "", line).strip()
        if included := re.fullmatch(r"(?:-r|--requirement)[\s=]*(.+)", line):
            if (path.parent / included[1]).resolve() not in seen:
                yield from _lines(path.parent / included[1], seen)
        elif line and (not line.startswith("-") or line.startswith(("-e", "--editable"))):
            yield line


def _usable(lines: Iterable[str], notes: list[str]) -> list[str]:
    usable = []
    for line in dict.fromkeys(lines):
        try:
            from_index = not Requirement(line).url
        except InvalidRequirement:
            from_index = False
        if from_index:
            usable.append(line)
        else:
            notes.append(f"{line} is not examined, since it is no requirement on an index. Port it on its own.")
    return usable


def _egg_requirements(folder: Path) -> list[str]:
    """Older sdists have them only here, under headings of the form [extra:marker]."""
    found = []
    for path in [*folder.glob("*.egg-info/requires.txt"), *folder.glob("*/*.egg-info/requires.txt")][:1]:
        conditions: list[str] = []
        for line in filter(None, map(str.strip, _text(path).splitlines())):
            if line.startswith("["):
                extra, _, marker = line[1:-1].partition(":")
                conditions = [f"({each})" for each in (extra and f'extra == "{extra}"', marker) if each]
            else:
                found.append(f"{line}; {' and '.join(conditions)}" if conditions else line)
    return found


def _setup_py(script: str) -> _SetupArguments:
    """The arguments of setup() that are literals, or names of literals."""
    try:
        nodes = list(ast.walk(ast.parse(script)))
    except (SyntaxError, ValueError):
        return {}
    assigned = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    calls = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("setup")]
    given = {keyword.arg: keyword.value for call in calls for keyword in call.keywords}
    values = {key: assigned.get(ast.unparse(value), value) for key, value in given.items()}
    found: _SetupArguments = {}
    for key in _TEXT_ARGUMENTS:
        if isinstance(value := values.get(key), ast.Constant):
            found[key] = str(value.value)
    for list_key in _LIST_ARGUMENTS:
        if isinstance(value := values.get(list_key), ast.List | ast.Tuple):
            found[list_key] = [str(item.value) for item in value.elts if isinstance(item, ast.Constant)]
    return found


def _setup_cfg(path: Path) -> _SetupArguments:
    parser = configparser.RawConfigParser(strict=False)
    try:
        parser.read_string(_text(path))
    except configparser.Error as error:
        raise StackError("bad-value", f"{path} cannot be read: {error}.", "Correct it.") from None
    found: _SetupArguments = {"name": parser.get("metadata", "name", fallback=None)}
    for key in _LIST_ARGUMENTS:
        text = parser.get("options", key, fallback="")
        if not text.startswith("file:"):
            found[key] = text.strip().splitlines()
    return found
