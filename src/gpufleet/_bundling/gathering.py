"""Fetches what surveys list into the controller's store, and notes each file for the bundle."""

from __future__ import annotations

import dataclasses
import json
import os
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

from .._collection import FORMAT as PIN_FORMAT
from .._collection import (
    Artifact,
    File,
    HostSurvey,
    PackageArchive,
    Source,
    SourceCache,
    Spec,
    SurveyedStep,
    archive,
    archives,
    artifact_of,
    bundle_file,
    finding,
    host_path,
    now,
    read_text,
    redact_text,
    requirement_files,
    resolver_of,
    sha256_data,
    sha256_file,
    sibling,
    sources,
    write_text,
)
from . import conda_packages, python_packages, system_packages
from .fetching import Fetching


class Gathering:
    def __init__(self, scratch: Path, progress: Callable[[str], None]) -> None:
        self.manifest = bundle_file.Manifest(created=now())
        self.members: dict[str, Path] = {}
        self.download_pins: dict[str, str] = {}
        """What a lock has to say of the builds' downloads."""
        self.upgraded: set[str] = set()
        """The builds whose downloads are to be asked for again, whatever the store remembers."""
        self.fetching = Fetching(progress)
        self.progress = progress
        self._scratch = scratch
        self._packed: set[str] = set()

    def add_host(self, survey: HostSurvey) -> None:
        self.manifest.hosts.append(survey.name)
        for step in survey.steps:
            self._add_artifacts(survey, step)
            if step.build:
                self.add_sources(survey, step, step.build)
        fetchers = {"system": system_packages.fetch, "conda": conda_packages.fetch, "pip": python_packages.fetch}
        for kind, fetch in fetchers.items():
            wanted = survey.wanted(kind)
            # Hosts that are alike share one archive. Their installed packages are part of being alike.
            described = [
                [vars(each), step.args.get("indexes"), step.build and dataclasses.asdict(step.build)]
                for step, each in wanted
            ]
            identity = sha256_data([kind, described, survey.package_files if kind == "system" else None])
            if wanted and identity not in self._packed:
                self._packed.add(identity)
                with tempfile.TemporaryDirectory(dir=self._scratch) as scratch:
                    covers = fetch(self.fetching, survey, Path(scratch))
                    self._add_packages(kind, covers, Path(scratch, "packages"))

    def _add_artifacts(self, survey: HostSurvey, step: SurveyedStep) -> None:
        for name, artifact in step.artifacts.items():
            is_manifest = name == step.manifest
            if artifact.place == "host" or (is_manifest and artifact.place != "url"):  # That one stands for a folder.
                continue
            file = self._add_artifact(survey, step, artifact)
            if is_manifest:
                for relative, sha256 in resolver_of(step.module).listed_in(file.path, step.args, step.payload):
                    self._add_artifact(survey, step, sibling(artifact, relative, sha256))

    def _add_artifact(self, survey: HostSurvey, step: SurveyedStep, artifact: Artifact) -> File:
        file = self.fetching.obtain(survey, step, artifact)
        member = self._add_download(file)
        if artifact.place == "url":
            address = redact_text(artifact.source)
            self.manifest.downloads[address] = file.sha256
            self._add_notes(survey, file)
        self.manifest.local.update({name: member for name, path in survey.local.items() if path == artifact.source})
        return file

    def add_sources(self, survey: HostSurvey, step: SurveyedStep, spec: Spec) -> None:
        """Unpacks each source too: it says what it needs, and may name the revisions of its dependencies."""
        source = spec.source
        if source.on_host:
            self.fetching.warnings.append(
                f"The source of {spec.name} is on {survey.name}, so what it needs is not known here."
            )
            return
        with tempfile.TemporaryDirectory(dir=self._scratch) as scratch:
            tree = self._unpacked(survey, step, spec, Path(scratch))
            self.fetching.add_listed(spec, requirement_files.of_source(tree, spec.requirement_files))
            if spec.kind == "wheel":
                folders = [tree / name for name in spec.project]
                marked = (
                    each for name in ("setup.py", "pyproject.toml") for each in folders if (each / name).is_file()
                )
                self.fetching.add_project(spec, python_packages.read_project(next(marked, tree)))
            for download in finding.find(spec, tree, survey.system["arch"]):
                self._add_build_download(survey, step, download)
            for dependency in spec.depends.values():
                self.add_sources(survey, step, sources.with_ref_from(dependency, tree))

    def current_pin(self, survey: HostSurvey, step: SurveyedStep, source: Source) -> str:
        """The store remembers what a branch first meant, so this asks beside it."""
        with survey.session(step, self.progress) as session:
            cache = SourceCache(self._scratch / "anew", session.env, step.args.get("mirrors"))
            return cache.pin(dataclasses.replace(source, pin=None))

    def _add_build_download(self, survey: HostSurvey, step: SurveyedStep, download: finding.Download) -> None:
        source, name = download.source, download.locked_name
        if name in self.download_pins:
            source.pin = source.pin or self.download_pins[name]
        elif name and download.build.name in self.upgraded and source.kind == "git":
            source.pin = self.current_pin(survey, step, source)
        elif name and download.build.name in self.upgraded:
            self.fetching.forget(survey, source.location)
        if source.kind == "git":
            pin = self._add_source(survey, step, source)[1]
        else:
            file = self._add_artifact(survey, step, artifact_of(source))
            if mismatch := download.mismatch(file.path):
                self.fetching.forget(survey, source.location)
                raise mismatch
            pin = file.sha256
        if name:
            self.download_pins[name] = pin

    def _unpacked(self, survey: HostSurvey, step: SurveyedStep, spec: Spec, folder: Path) -> Path:
        source = spec.source
        if source.kind == "folder":
            return Path(source.location)
        if source.kind == "archive":
            file = self.fetching.obtain(survey, step, step.artifact_of(spec))
            archives.unpack(file.path, folder, strip_top=True)
            return folder
        file = self._add_source(survey, step, source)[0]
        if source.kind == "git":
            with survey.session(step, self.progress) as session:
                archive.unpack(session, file.path, folder)
        else:
            archives.unpack(file.path, folder, strip_top=True)
        return folder

    def _add_source(self, survey: HostSurvey, step: SurveyedStep, source: Source) -> tuple[File, str]:
        """A repository or an sdist, with its pin."""
        with survey.session(step, self.progress) as session:
            cache = SourceCache(session.work_dir, session.env, step.args.get("mirrors"), self.progress)
            pin = cache.pin(source)
            file = cache.archive(dataclasses.replace(source, pin=pin))
        self._add_download(file)
        # A host that has an older commit keeps it, and needs no source for that. New hosts get the last one here.
        self.manifest.sources[source.id] = {"name": str(source), "pin": pin}
        self._add_text(f"pins/{source.id}.json", json.dumps({"format": PIN_FORMAT, "pin": pin}) + "\n")
        self._add_notes(survey, file)
        return file, pin

    def _add_notes(self, survey: HostSurvey, file: File) -> None:
        """By these the store finds a file that was asked for without a checksum."""
        for note in host_path(survey.settings["store"]).glob("downloads/by-address/[!.]*"):
            if read_text(note) == file.sha256:
                self._add_text(f"downloads/by-address/{note.name}", file.sha256)

    def _add_packages(self, kind: str, covers: dict[str, list[str]], folder: Path) -> None:
        files = [path for path in sorted(folder.rglob("*")) if path.is_file() and path.name != "lock"]
        descriptor, name = tempfile.mkstemp(dir=self._scratch)
        with open(descriptor, "wb") as stream, tarfile.open(fileobj=stream, mode="w") as tar:
            for path in files:
                with path.open("rb") as content:
                    bundle_file.add(tar, str(path.relative_to(folder)), content, path.stat().st_size)
        member = self._add_download(File(Path(name), sha256_file(name)), f"{kind}-packages.tar")
        packages: PackageArchive = {"kind": kind, "covers": covers, "file": member}
        if packages not in self.manifest.supplies:
            self.manifest.supplies.append(packages)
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
