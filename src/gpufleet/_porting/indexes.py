"""The private index and the public ones: what they list, and their files."""

from __future__ import annotations

import os
import ssl
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from .._collection import DownloadCache, StackError, file_name, local_path, main_index, pip_settings, redact_text
from .._collection import index as index_pages


@dataclass(frozen=True)
class File:
    url: str
    sha256: str | None

    @property
    def name(self) -> str:
        return file_name(self.url)

    @property
    def is_wheel(self) -> bool:
        return self.name.endswith(".whl")

    @property
    def version(self) -> Version | None:
        try:
            return parse_wheel_filename(self.name)[1] if self.is_wheel else parse_sdist_filename(self.name)[1]
        except ValueError:
            return None

    def is_same(self, other: File) -> bool:
        return self.name == other.name and (self.sha256 == other.sha256 or not (self.sha256 and other.sha256))


class Indexes:
    def __init__(self, private: str, public: Sequence[str], cache: Path, progress: Callable[[str], None]) -> None:
        """Without `public`, the public indexes are those of pip's settings."""
        pip = pip_settings(sys.executable, os.environ)
        configured = [*pip.get("extra-index-url", "").split(), main_index(pip)]
        self.private = _address(private)
        self.public = [_address(url) for url in public] or [_address(url, must_exist=False) for url in configured]
        self.env = index_pages.environment(os.environ, pip)
        if certificates := ssl.get_default_verify_paths().cafile:  # uv would trust only those that it carries.
            self.env.setdefault("SSL_CERT_FILE", certificates)
        self._downloads = DownloadCache(cache / "downloads", progress)
        self._listings: dict[tuple[str, str], list[File]] = {}

    def private_files(self, project: str) -> list[File]:
        return self._listing(self.private, project)

    def public_files(self, project: str) -> list[File]:
        return [file for index in self.public for file in self._listing(index, project)]

    def sdist(self, project: str, version: Version) -> File | None:
        def among(files: list[File]) -> File | None:
            return next((each for each in files if not each.is_wheel and each.version == Version(version.public)), None)

        return among(self.private_files(project)) or among(self.public_files(project))

    def fetch(self, file: File) -> Path:
        if path := local_path(file.url):
            return path
        if not file.sha256:  # It may have been replaced by a rebuilt one of the same name.
            self._downloads.forget(file.url)
        address = index_pages.with_credentials(file.url, [self.private, *self.public], self.env)
        return self._downloads.fetch(file.url, file.sha256, [address], self.env)

    def _listing(self, index: str, project: str) -> list[File]:
        if (index, project) not in self._listings:
            # An index in an S3 bucket, such as PyTorch's, answers 403 for a project that it lacks.
            absent = (404,) if index == self.private else (403, 404)
            links = index_pages.links(f"{index}/{project}/", self.env, absent=absent)
            self._listings[index, project] = [File(link.url, link.sha256) for link in links]
        return self._listings[index, project]


def _address(index: str, must_exist: bool = True) -> str:
    index = index.strip().rstrip("/")
    if urlsplit(index).scheme in ("http", "https", "file"):
        return index
    if must_exist and not os.path.isdir(index):
        remedy = "Give it as pip takes it, such as https://pip.example/simple."
        raise StackError("bad-value", f"{redact_text(index)!r} is neither an index's address nor a folder.", remedy)
    return Path(index).resolve().as_uri()
