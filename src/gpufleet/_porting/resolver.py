"""Has uv resolve requirements, with the private index first and its vendor builds preferred."""

from __future__ import annotations

import json
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import uv
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from .._collection import StackError, archives, redact_text
from . import declared
from .indexes import File, Indexes

PARALLEL_REQUESTS = 8
_PIN = re.compile(r"^([\w.-]+)==(\S+)(?:\s+# via (.*))?$", re.MULTILINE)
_UNBUILT = re.compile(r"Failed to (?:download and )?build `([\w.-]+)==([^`]+)`")
_STOCK_LABEL = re.compile(r"cpu|cu(da)?\d+")
_LABELLED_VERSIONS_TRIED = 12
_ASKED = "asked.txt"


class Unsatisfiable(StackError):
    """The requirements contradict each other, or no index has one of them."""


@dataclass(frozen=True)
class Pin:
    name: str
    version: Version
    asked_for: bool
    dependents: frozenset[str]


class Resolver:
    def __init__(self, indexes: Indexes, scratch: Path, python: str, python_version: str | None) -> None:
        self._indexes, self._scratch = indexes, scratch
        *others, default = dict.fromkeys([indexes.private, *indexes.public])
        self._env = {name: value for name, value in indexes.env.items() if not name.startswith("UV_")}
        # Through the environment, so that no password shows in the list of processes.
        self._env.update(UV_DEFAULT_INDEX=default, UV_CACHE_DIR=str(scratch / "uv"), UV_PYTHON_DOWNLOADS="never")
        self._env.update({"UV_INDEX": " ".join(others)} if others else {}, NO_COLOR="1", UV_NO_WRAP="1", PYTHONPATH="")
        self._options = ["--index-strategy=unsafe-first-match", "--no-header", "--no-sources"]
        self._options += [f"--python-version={python_version}"] if python_version else []
        # In an empty environment no sdist can be built, so none runs. `_describe_sdist` stands in for that.
        self._options += ["--python=empty/bin/python", "--no-build-isolation"]
        self._sdist_metadata: dict[tuple[str, str], list[str]] = {}
        self._sources: dict[File, Path] = {}
        done = self._uv("venv", f"--python={python}", "empty")
        if done.returncode:
            raise StackError("python-missing", f"{python} is no Python: {_reason(done.stderr)}", "Correct --python.")

    def resolve(self, requirements: Sequence[str], fixed: Mapping[str, Version]) -> dict[Pin, File]:
        """Each package that they lead to, with the file that would be installed. Raises Unsatisfiable."""
        if not requirements:
            return {}
        # uv passes over an index that refuses its credentials, so find that out here.
        self._indexes.private_files(canonicalize_name(Requirement(requirements[0]).name))
        fixed = dict(fixed)
        pins = self._pins(requirements, fixed)
        tried = set(fixed)
        while name := self._most_needed(pins, tried):
            tried.add(name)
            for version in self._labelled_versions(name)[:_LABELLED_VERSIONS_TRIED]:
                try:
                    if version != pins[name].version:
                        pins = self._pins(requirements, {**fixed, name: version})
                except Unsatisfiable:
                    continue
                fixed[name] = version
                break
        files = self._files(requirements, {name: pin.version for name, pin in pins.items()})
        return {pin: files[name] for name, pin in pins.items()}

    def source(self, sdist: File) -> Path:
        """An sdist, unpacked."""
        if sdist not in self._sources:
            folder = Path(tempfile.mkdtemp(dir=self._scratch))
            archives.unpack(self._indexes.fetch(sdist), folder, strip_top=True)
            self._sources[sdist] = folder
        return self._sources[sdist]

    def _most_needed(self, pins: Mapping[str, Pin], tried: Iterable[str]) -> str | None:
        """The next package with a labelled build on the private index. torch goes before what is built on it."""
        names = sorted(pins.keys() - set(tried))
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            labelled = dict(zip(names, pool.map(self._labelled_versions, names), strict=True))
        needed = Counter({name: len(pins[name].dependents) for name in names if labelled[name]})
        return needed.most_common(1)[0][0] if needed else None

    def _labelled_versions(self, name: str) -> list[Version]:
        versions = {file.version for file in self._indexes.private_files(name) if file.is_wheel}
        labelled = (each for each in versions if each and each.local and not _STOCK_LABEL.fullmatch(each.local))
        return sorted(labelled, reverse=True)

    def _pins(self, requirements: Sequence[str], fixed: Mapping[str, Version]) -> dict[str, Pin]:
        pins = {}
        for name, version, via in _PIN.findall(self._compile(requirements, fixed, "--annotation-style=line")):
            origins = via.split(", ")
            dependents = frozenset(origin for origin in origins if origin and not origin.startswith("-"))
            pins[name] = Pin(name, Version(version), f"-r {_ASKED}" in origins, dependents)
        return pins

    def _files(self, requirements: Sequence[str], versions: Mapping[str, Version]) -> dict[str, File]:
        lock = self._scratch / "pylock.toml"
        lock.write_text(self._compile(requirements, versions, "--format=pylock.toml"))
        files = {}
        for package in declared.read_toml(lock).get("packages", ()):
            offered = [
                *sorted(package.get("wheels", ()), key=lambda each: "-any.whl" in str(each)),
                package.get("sdist"),
            ]
            url = offered[0].get("url") or (self._scratch / offered[0]["path"]).resolve().as_uri()
            files[package["name"]] = File(url, offered[0].get("hashes", {}).get("sha256"))
        return files

    def _compile(self, requirements: Sequence[str], fixed: Mapping[str, Version], form: str) -> str:
        (self._scratch / _ASKED).write_text("".join(f"{line}\n" for line in requirements))
        (self._scratch / "fixed.txt").write_text("".join(f"{name}=={version}\n" for name, version in fixed.items()))
        while True:
            done = self._uv("pip", "compile", _ASKED, "--constraint=fixed.txt", form, *self._options)
            if not done.returncode:
                return done.stdout
            unbuilt = _UNBUILT.search(done.stderr)
            if not (unbuilt and self._describe_sdist(*unbuilt.groups())):
                break
        if "No solution found" in done.stderr:
            remedy = "Check the names, the versions and the Python (--python-version)."
            raise Unsatisfiable("unresolvable", _reason(done.stderr), remedy)
        cause = "network-failure" if re.search("Failed to (fetch|download)", done.stderr) else "unresolvable"
        raise StackError(cause, _reason(done.stderr), "Check the requirement, --index and --public-index.")

    def _describe_sdist(self, name: str, version: str) -> bool:
        """Tells uv what an sdist declares in its files. Its setup.py may well need nvcc or torch even to say so."""
        if (name, version) in self._sdist_metadata:
            return False
        sdist = self._indexes.sdist(canonicalize_name(name), Version(version))
        if sdist:
            self._sdist_metadata[name, version] = declared.read(self.source(sdist)).run
        return bool(sdist)

    def _uv(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        tables = (
            f'[[dependency-metadata]]\nname = "{name}"\nversion = "{version}"\nrequires-dist = {json.dumps(needs)}\n'
            for (name, version), needs in self._sdist_metadata.items()
        )
        (self._scratch / "uv.toml").write_text("\n".join(tables))
        argv = [uv.find_uv_bin(), "--quiet", "--config-file=uv.toml", *arguments]
        return subprocess.run(argv, env=self._env, cwd=self._scratch, capture_output=True, text=True, check=False)


def _reason(output: str) -> str:
    return redact_text(" ".join(re.sub(r"[^\x00-\x7f]|\berror: ", " ", output).split()))[:1500]
