"""Fetches what surveys list into the controller's store, and notes each file for the bundle."""

from __future__ import annotations

import dataclasses
import json
import os
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ansible_collections.gpufleet.stack.plugins.module_utils._base import archives
from ansible_collections.gpufleet.stack.plugins.module_utils._base.files import (
    read_text,
    sha256_data,
    sha256_file,
    write_text,
)
from ansible_collections.gpufleet.stack.plugins.module_utils._base.prefix import host_path
from ansible_collections.gpufleet.stack.plugins.module_utils._base.redact import redact_text
from ansible_collections.gpufleet.stack.plugins.module_utils._build import archive, sources
from ansible_collections.gpufleet.stack.plugins.module_utils._build.source_cache import FORMAT as PIN_FORMAT
from ansible_collections.gpufleet.stack.plugins.module_utils._build.source_cache import SourceCache
from ansible_collections.gpufleet.stack.plugins.module_utils._build.spec import Spec
from ansible_collections.gpufleet.stack.plugins.module_utils._components.cuda.toolkit import redist_archives
from ansible_collections.gpufleet.stack.plugins.module_utils._install.transaction import now
from ansible_collections.gpufleet.stack.plugins.module_utils._runtime.artifacts import Artifact, File
from ansible_collections.gpufleet.stack.plugins.plugin_utils._bundle import format as _format
from ansible_collections.gpufleet.stack.plugins.plugin_utils._transport.store import Store

from .._porting import declared
from . import conda_packages, python_packages, system_packages
from .surveys import Step, Survey


class Gathering:
    def __init__(self, scratch: Path, progress: Callable[[str], None]) -> None:
        self.manifest = _format.Manifest(created=now())
        self.members: dict[str, Path] = {}
        self.warnings: list[str] = []
        self.progress = progress
        self._scratch = scratch
        self._supplied: set[str] = set()
        self._declared: dict[str, declared.Declared] = {}

    def add_host(self, survey: Survey) -> None:
        self.manifest.hosts.append(survey.name)
        for step in survey.steps:
            self._add_artifacts(survey, step)
            if step.build:
                self._add_sources(survey, step, step.build)
        fetchers = {"system": system_packages.fetch, "conda": conda_packages.fetch, "pip": python_packages.fetch}
        for kind, fetch in fetchers.items():
            wanted = survey.wanted(kind)
            # Hosts that are alike share one archive. Their installed packages are part of being alike.
            described = [[vars(each), step.args.get("indexes"), step.data.get("build")] for step, each in wanted]
            identity = sha256_data([kind, described, survey.package_files if kind == "system" else None])
            if wanted and identity not in self._supplied:
                self._supplied.add(identity)
                with tempfile.TemporaryDirectory(dir=self._scratch) as scratch:
                    covers = fetch(self, survey, Path(scratch))
                    self._add_supply(kind, covers, Path(scratch, "packages"))

    def obtain(self, survey: Survey, step: Step, artifact: Artifact) -> File:
        return Store(survey.settings["store"], survey.settings["ca"], self.progress).obtain(artifact, step.args)

    def declared_by(self, spec: Spec) -> declared.Declared | None:
        """None for a source that only the host has."""
        return self._declared.get(f"{spec.name} {spec.source.location}")

    def _add_artifacts(self, survey: Survey, step: Step) -> None:
        for name, artifact in step.artifacts.items():
            is_redist = (step.component, name) == ("cuda", "manifest")
            if artifact.place == "host" or (is_redist and artifact.place != "url"):  # That one stands for a folder.
                continue
            file = self._add_artifact(survey, step, artifact)
            if is_redist:
                with survey.session(step, self.progress) as session:
                    for each in redist_archives(session, file.path).values():
                        self._add_artifact(survey, step, artifact.sibling(each["relative_path"], each["sha256"]))

    def _add_artifact(self, survey: Survey, step: Step, artifact: Artifact) -> File:
        file = self.obtain(survey, step, artifact)
        member = self._add_download(file)
        if artifact.place == "url":
            address = redact_text(artifact.source)
            self.manifest.downloads[address] = file.sha256
            self._add_notes(survey, file)
        self.manifest.local.update({name: member for name, path in survey.local.items() if path == artifact.source})
        return file

    def _add_sources(self, survey: Survey, step: Step, spec: Spec) -> None:
        """Unpacks each source too: it says what it needs, and may name the revisions of its dependencies."""
        source = spec.source
        if source.on_host:
            self.warnings.append(f"The source of {spec.name} is on {survey.name}, so what it needs is not known here.")
            return
        with tempfile.TemporaryDirectory(dir=self._scratch) as scratch:
            tree = self._unpacked(survey, step, spec, Path(scratch))
            if spec.kind == "wheel":
                folders = [tree / name for name in spec.project]
                marked = (
                    each for name in ("setup.py", "pyproject.toml") for each in folders if (each / name).is_file()
                )
                self._declared[f"{spec.name} {source.location}"] = python_packages.read_project(next(marked, tree))
            for dependency in spec.depends.values():
                self._add_sources(survey, step, sources.with_ref_from(dependency, tree))

    def _unpacked(self, survey: Survey, step: Step, spec: Spec, folder: Path) -> Path:
        source = spec.source
        if source.kind == "folder":
            return Path(source.location)
        if source.kind == "archive":
            file = self.obtain(survey, step, step.artifacts[sources.artifact_name(spec)])
            archives.unpack(file.path, folder, strip_top=True)
            return folder
        with survey.session(step, self.progress) as session:
            cache = SourceCache(session.work_dir, session.env, step.args.get("mirrors"), self.progress)
            source = dataclasses.replace(source, pin=cache.pin(source))
            file = cache.archive(source)
            if source.kind == "git":
                archive.unpack(session, file.path, folder)
            else:
                archives.unpack(file.path, folder, strip_top=True)
        self._add_download(file)
        # A host that has an older commit keeps it, and needs no source for that. New hosts get the last one here.
        self.manifest.sources[source.id] = {"name": str(source), "pin": source.pin or ""}
        self._add_text(f"pins/{source.id}.json", json.dumps({"format": PIN_FORMAT, "pin": source.pin}) + "\n")
        self._add_notes(survey, file)
        return folder

    def _add_notes(self, survey: Survey, file: File) -> None:
        """By these the store finds a file that was asked for without a checksum."""
        for note in host_path(survey.settings["store"]).glob("downloads/by-address/[!.]*"):
            if read_text(note) == file.sha256:
                self._add_text(f"downloads/by-address/{note.name}", file.sha256)

    def _add_supply(self, kind: str, covers: dict[str, list[str]], folder: Path) -> None:
        files = [path for path in sorted(folder.rglob("*")) if path.is_file() and path.name != "lock"]
        descriptor, name = tempfile.mkstemp(dir=self._scratch)
        with open(descriptor, "wb") as stream, tarfile.open(fileobj=stream, mode="w") as tar:
            for path in files:
                with path.open("rb") as content:
                    _format.add(tar, str(path.relative_to(folder)), content, path.stat().st_size)
        member = self._add_download(File(Path(name), sha256_file(name)), f"{kind}-packages.tar")
        supply: dict[str, Any] = {"kind": kind, "covers": covers, "file": member}
        if supply not in self.manifest.supplies:
            self.manifest.supplies.append(supply)
        if self.members[member] != Path(name):
            os.remove(name)

    def _add_download(self, file: File, name: str | None = None) -> str:
        """The store keeps one file for each hash, under the first name that it had."""
        known = (member for member in self.members if member.startswith(f"downloads/{file.sha256}/"))
        member = next(known, f"downloads/{file.sha256}/{name or file.path.name}")
        self.members.setdefault(member, file.path)
        self.manifest.files[member] = {"size": file.path.stat().st_size, "sha256": file.sha256}
        return member

    def _add_text(self, member: str, text: str) -> None:
        path = self._scratch / member
        write_text(path, text, durable=False)
        self.members[member] = path
        self.manifest.files[member] = {"size": path.stat().st_size, "sha256": sha256_file(path)}
