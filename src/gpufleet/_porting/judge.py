"""Sorts one package: on the private index, usable as it is, to be rebuilt, or the vendor's to supply."""

from __future__ import annotations

import enum
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from packaging.version import Version

from .._collection import Wheel, inspect, placeholders
from . import declared
from .indexes import File, Indexes
from .known import KnownPackages
from .resolver import Resolver

Report = Mapping[str, Any]
_REPOSITORY = re.compile(r"https://(?:github|gitlab|gitee)\.com/(?!sponsors/)[\w.-]+/[\w.-]+?(?=\.git\b|[/#?\s]|$)")
_CLOSED_LICENCE = re.compile(r"proprietary|LicenseRef-NVIDIA|NVIDIA.*licen[cs]e|\bEULA\b", re.IGNORECASE)
_TEST_DATA = re.compile(r"(^|/)(tests?|testdata|examples)/")
_BUILDS = {"cuda": "an NVIDIA build", "rocm": "a ROCm build", "ppu": "a PPU build", "none": "a CPU build"}


class Status(str, enum.Enum):
    ON_INDEX = "on-index"
    USABLE = "usable"
    REBUILD = "rebuild"
    VENDOR = "vendor"


@dataclass
class Verdict:
    status: Status
    reason: str
    on_index: bool = False
    source: dict[str, Any] = field(default_factory=dict)
    """Where a rebuild takes it from and what it must be told, as options of build_wheel."""
    build_requirements: list[str] = field(default_factory=list)
    compiled: bool = False
    """Whether the build that was inspected holds device code, so that a rebuild must too."""
    notes: list[str] = field(default_factory=list)


@dataclass
class Judge:
    indexes: Indexes
    resolver: Resolver
    known: KnownPackages
    accelerators: Collection[str]
    """What a wheel must be built for to count as ported."""

    def of_release(self, name: str, version: Version, file: File) -> Verdict:
        on_index = any(map(file.is_same, self.indexes.private_files(name)))
        known = self.known[name]
        # These are gigabytes, and there is nothing to learn from the public file.
        if known.vendor and (not on_index or self._is_public(name, file)):
            return Verdict(Status.VENDOR, ("The index serves the public build. " * on_index) + known.vendor, on_index)
        path = self.indexes.fetch(file)
        report = inspect(str(path))
        if file.is_wheel:
            verdict = self._of_wheel(name, version, path, report, on_index)
        else:
            verdict = self._of_source(name, self._declared(file), report, {"sdist": f"{name}=={version}"}, version)
        verdict.on_index = on_index
        verdict.notes += [problem["message"] for problem in report["problems"]]
        return verdict

    def of_folder(self, name: str, folder: Path, source: declared.Declared) -> Verdict:
        verdict = self._of_source(name, source, inspect(str(folder)), {"path": str(folder)}, None)
        verdict.source["path"] = str(folder)
        verdict.build_requirements = verdict.build_requirements or source.build
        verdict.notes += source.notes
        return verdict

    def _of_wheel(self, name: str, version: Version, path: Path, report: Report, on_index: bool) -> Verdict:
        known, accelerator = self.known[name], report["accelerator"]
        sign = next(iter(report["evidence"]), "it has no GPU code")
        what = f"{'The index serves' if on_index else 'It is'} {_BUILDS[accelerator]}: {sign}."
        used = [binary for binary in report["binaries"] if not _TEST_DATA.search(binary["path"])]
        device_code = any(binary["images"] or binary["gpu_sections"] for binary in used)
        links = any(library in report["needed_gpu_libs"] for binary in used for library in binary["needed_libs"])
        if accelerator in self.accelerators:
            return Verdict(Status.ON_INDEX if on_index else Status.USABLE, what)
        if known.vendor and accelerator == "none" and version.local != "cpu":
            return Verdict(Status.ON_INDEX, "It is not the public build, and holds nothing of NVIDIA's.")
        if known.vendor:
            return Verdict(Status.VENDOR, f"{what} {known.vendor}")
        if known.usable or accelerator == "none":
            return Verdict(Status.USABLE, known.usable or "It has no GPU code.")
        if not (device_code or links):
            return Verdict(Status.USABLE, f"Nothing that it uses is compiled for a GPU. Its only sign: {sign}.")
        verdict = self._find_source(name, version, path, what)
        verdict.compiled = device_code
        return verdict

    def _find_source(self, name: str, version: Version, wheel: Path, what: str) -> Verdict:
        known, metadata = self.known[name], Wheel(wheel).metadata
        sdist = self.indexes.sdist(name, version)
        source = self._declared(sdist) if sdist else None
        if source and not source.is_stub:
            return self._rebuild(name, version, what, {"sdist": f"{name}=={version.public}"}, source.build)
        ref = known.ref.replace("{version}", version.public)
        if known.git:
            return self._rebuild(name, version, what, {"git": known.git, "ref": ref}, [])
        terms = [metadata["License-Expression"], (metadata["License"] or "")[:200], *metadata.get_all("Classifier", [])]
        if source or any(_CLOSED_LICENCE.search(term) for term in terms if term):
            return Verdict(Status.VENDOR, f"{what} It is closed source.")
        repository = _REPOSITORY.search(" ".join([*metadata.get_all("Project-URL", []), metadata["Home-page"] or ""]))
        if not repository:
            return Verdict(Status.VENDOR, f"{what} It has no sdist, and names no repository.")
        verdict = self._rebuild(name, version, what, {"git": repository[0], "ref": ref}, [])
        verdict.notes.append(f"It has no sdist. The tag {ref} is a guess, and its build requirements are not known.")
        return verdict

    def _of_source(
        self, name: str, source: declared.Declared, report: Report, origin: dict[str, str], version: Version | None
    ) -> Verdict:
        known = self.known[name]
        if source.is_stub or (known.vendor and "sdist" in origin):
            return Verdict(Status.VENDOR, known.vendor or "Its sdist only downloads a closed binary.")
        if report["accelerator"] == "none" and not (source.builds_with_cuda or known.git):
            return Verdict(Status.USABLE, "It is source with no GPU code, which pip builds anywhere.")
        sign = next(iter(report["evidence"]), "its build uses the CUDA toolkit")
        return self._rebuild(name, version, f"It is GPU source: {sign}.", origin, source.build)

    def _rebuild(
        self, name: str, version: Version | None, reason: str, source: dict[str, Any], build: list[str]
    ) -> Verdict:
        known = self.known[name]
        requirements = list(dict.fromkeys([*build, *known.build]))
        notes = [known.note] if known.note else []
        env = placeholders.variables(known.env or {}, {"version": version and version.public})
        source = {**source, **{key: value for key, value in (("recipe", known.recipe), ("env", env)) if value}}
        return Verdict(Status.REBUILD, reason, source=source, build_requirements=requirements, notes=notes)

    def _declared(self, sdist: File) -> declared.Declared:
        return declared.read(self.resolver.source(sdist), rocm="ppu" not in self.accelerators)

    def _is_public(self, name: str, file: File) -> bool:
        if self.indexes.private in self.indexes.public or not file.sha256:
            return False
        return any(each.sha256 == file.sha256 for each in self.indexes.public_files(name))
