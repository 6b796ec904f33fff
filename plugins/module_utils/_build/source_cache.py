"""Sources as archives, each fetched once. The controller's store and a host's work_dir have the same layout."""

from __future__ import annotations

import dataclasses
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Callable, Mapping

from .._base.errors import StackError
from .._base.files import locked, read_document, remove, sha256_data, sha256_file, write_text
from .._net import index
from .._net import pip_settings as _pip_settings
from .._net.download import DownloadCache, checksum_error
from .._net.network import addresses
from .._runtime.artifacts import File
from . import archive, sdists
from .folders import Folder
from .git import COMMIT, Git
from .spec import Source, without_credentials

FORMAT = 1


def read_pin(folder: Path, source_id: str) -> str | None:
    """What a source meant when it was first fetched. That is why a branch does not move by itself."""
    pin = (read_document(folder / "pins" / f"{source_id}.json", FORMAT) or {}).get("pin")
    return pin if isinstance(pin, str) and COMMIT.fullmatch(pin) else None


def write_pin(folder: Path, source_id: str, pin: str, replace: bool = True) -> None:
    earlier = read_pin(folder, source_id)
    if earlier != pin and (replace or not earlier):
        write_text(folder / "pins" / f"{source_id}.json", json.dumps({"format": FORMAT, "pin": pin}) + "\n")


@dataclasses.dataclass
class SourceCache:
    folder: Path
    env: Mapping[str, str]
    mirrors: Mapping[str, list[str]] | None = None
    progress: Callable[[str], None] = lambda message: None
    log: Callable[[str], None] = lambda text: None
    pip_settings: Mapping[str, str] = dataclasses.field(default_factory=dict)
    """Those of the host that asks, which go before this machine's."""

    @property
    def downloads(self) -> DownloadCache:
        return DownloadCache(self.folder / "downloads", self.progress)

    def pin(self, source: Source) -> str:
        """The commit of a git source, or the hash of an sdist."""
        if source.pin:
            return source.pin
        with locked(self.folder / "pins" / f"{source.id}.lock", self.progress):
            pin = read_pin(self.folder, source.id)
            if not pin and source.kind == "git":
                pin = self._git(source).commit() or self._clone(source, None)[1]
            elif not pin:
                link = self._link(source, None)
                pin = link.sha256 or self._download(link, None).sha256
            write_pin(self.folder, source.id, pin, replace=False)
            return pin

    def find(self, source: Source, pin: str) -> File | None:
        path = self.downloads.find("", pin) if source.kind == "sdist" else self.downloads.find(_name(source, pin), None)
        return File(path, path.parent.name) if path else None

    def archive(self, source: Source) -> File:
        """Of a git source or an sdist."""
        pin = self.pin(source)
        with locked(self.folder / "pins" / f"{source.id}.lock", self.progress):
            file = self.find(source, pin)
            if not file and source.kind == "git":
                file = self._clone(source, pin)[0]
            elif not file:
                file = self._download(self._link(source, pin), pin)
            write_pin(self.folder, source.id, pin, replace=False)  # Not sooner: a declared checksum may be mistyped.
            return file

    def packed(self, source: Source, folder: Folder) -> File:
        """A folder's archive. Only the latest of each folder is kept."""
        with locked(self.folder / "pins" / f"{source.id}.lock", self.progress):
            pin, earlier = folder.digest(), read_pin(self.folder, source.id)
            if source.pin not in (None, pin):
                raise StackError("interrupted", f"{source} changed while this run was using it.", "Run again.")
            found = self.find(source, pin)
            if found:
                return found
            outdated = self.downloads.peek(_name(source, earlier), None) if earlier else None
            if outdated:
                remove(outdated.parent)
            self.progress(f"packing {source}")
            part = self.downloads.incoming / f"{source.id}.tar.gz"
            archive.pack(folder.members(), part)
            write_pin(self.folder, source.id, pin)
            return self._add(part, _name(source, pin))

    def _git(self, source: Source) -> Git:
        return Git(source, self.env, self.mirrors, self.log)

    def _clone(self, source: Source, commit: str | None) -> tuple[File, str]:
        self.progress(f"cloning {source}")
        checkout, part = (self.downloads.incoming / f"{source.id}.{suffix}" for suffix in ("git", "tar.gz"))
        remove(checkout)
        checkout.mkdir(parents=True)
        try:
            commit = self._git(source).check_out(commit, checkout)
            archive.pack_folder(checkout, part)
        finally:
            remove(checkout)
        return self._add(part, _name(source, commit)), commit

    def _link(self, source: Source, pin: str | None) -> index.Link:
        settings = {**_pip_settings.pip_settings(sys.executable, self.env), **self.pip_settings}
        self.env = index.environment(self.env, settings)
        return sdists.find(source.location, settings, self.env, self.mirrors, pin, source.python)

    def _download(self, link: index.Link, pin: str | None) -> File:
        local = _pip_settings.local_path(link.url)
        if not local:
            path = self.downloads.fetch(link.url, pin, addresses(link.url, self.mirrors), self.env)
            return File(path, path.parent.name)
        self.downloads.incoming.mkdir(parents=True, exist_ok=True)
        file = self._add(Path(shutil.copy(local, self.downloads.incoming)), str(local))
        if pin and pin != file.sha256:
            raise checksum_error(link.url, pin, file.sha256)
        return file

    def _add(self, part: Path, name: str) -> File:
        sha256 = sha256_file(part)
        return File(self.downloads.add(part, name, sha256), sha256)


def _name(source: Source, pin: str) -> str:
    """A path under which the download cache remembers an archive that has no address."""
    title = os.path.basename(without_credentials(source.location).rstrip("/"))
    return f"{sha256_data([source.kind, pin, *source.extent])}/{title}-{pin[:12]}.tar.gz"
