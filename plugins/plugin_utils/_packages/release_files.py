"""Finds the file of a release that uv has chosen, and reads an sdist's requirements without running its code."""

from __future__ import annotations

import contextlib
import functools
import importlib.metadata
import os
import re
import tarfile
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qs, urldefrag

from ...module_utils._base.errors import StackError
from ...module_utils._base.options import Args
from ...module_utils._base.versions import fields
from ...module_utils._net import index
from ...module_utils._net.download import file_name
from ...module_utils._net.index import Link
from ...module_utils._net.pip_settings import local_path
from ...module_utils._runtime.call import Artifact
from .._transport.store import Store
from .tasks import Task

with contextlib.suppress(ImportError):  # ansible-core brings it, but not into its sanity test of imports.
    from packaging import tags
    from packaging.utils import parse_sdist_filename, parse_wheel_filename
    from packaging.version import Version

_METADATA = re.compile(r"(?:[^/]+/)?PKG-INFO|[^/]+/(?:[^/]+/)?[^/]+\.egg-info/requires\.txt")


_OLDEST_GLIBC = 5
_OLD_TAGS = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}


@dataclass
class Release:
    """What all places have of one version, whatever its local label."""

    day: str = ""
    """Of its first upload, if any place tells it."""
    has_wheel: bool = False
    """For the task's host."""
    is_usable: bool = False
    """Whether it has such a wheel or an sdist."""


@dataclass
class ReleaseFiles:
    """uv could name the files too, but it would download each one whose index gives no hash."""

    store: Store
    args: Args
    env: Mapping[str, str]
    task: Task
    logins: Sequence[str]
    """Addresses whose credentials hold for their servers."""
    run: Store
    """Where the pages are kept for the length of the run."""
    _pages: dict[str, list[Link]] = field(default_factory=dict)
    _wheels: dict[tuple[str, ...], Link | None] = field(default_factory=dict)
    _releases: dict[str, dict[Version, Release]] = field(default_factory=dict)

    def wheel(self, name: str, version: str, indexes: Sequence[str]) -> Link | None:
        """The one that pip would take, of those that the task's hashes allow if there is any."""
        key = (name, version, *indexes)
        if key not in self._wheels:
            self._wheels[key] = self._best_wheel(name, version, indexes)
        return self._wheels[key]

    def releases(self, name: str) -> dict[Version, Release]:
        if name not in self._releases:
            self._releases[name] = self._read_releases(name)
        return self._releases[name]

    def _read_releases(self, name: str) -> dict[Version, Release]:
        order, found = _tag_order(self.task.python, self.task.machine, self.task.glibc), dict[Version, Release]()
        for link in self._links(name, self.task.indexes):
            file = file_name(link.url)
            try:
                parts = parse_wheel_filename(file) if file.endswith(".whl") else (*parse_sdist_filename(file), (), ())
            except ValueError:
                continue
            if parts[0] == name:
                release = found.setdefault(Version(parts[1].public), Release())
                release.day = min(filter(None, (release.day, link.uploaded[:10])), default="")
                release.has_wheel |= not link.yanked and any(tag in order for tag in parts[3])
                release.is_usable |= release.has_wheel or not (link.yanked or parts[3])
        return found

    def _best_wheel(self, name: str, version: str, indexes: Sequence[str]) -> Link | None:
        order, fitting = _tag_order(self.task.python, self.task.machine, self.task.glibc), []
        for link in self._links(name, indexes):
            with contextlib.suppress(ValueError):
                its_name, its_version, build, its_tags = parse_wheel_filename(file_name(link.url))
                ranks = [order[tag] for tag in its_tags if tag in order]
                if ranks and (its_name, its_version) == (name, Version(version)):
                    allowed = link.sha256 in (None, *self.task.hashes.get(name, [link.sha256]))
                    fitting.append(((allowed, not link.yanked, -min(ranks), build), link))
        return max(fitting, key=lambda each: each[0])[1] if fitting else None

    def sdists(self, name: str) -> dict[str, Link]:
        """By version. The first place that has a version gives it."""
        found: dict[str, Link] = {}
        for link in (each for each in self._links(name, self.task.indexes) if not each.yanked):
            with contextlib.suppress(ValueError):
                its_name, version = parse_sdist_filename(file_name(link.url))
                if its_name == name:
                    found.setdefault(str(version), link)
        return found

    def requirements(self, sdist: Link) -> list[str]:
        path = (
            local_path(sdist.url)
            or self.store.obtain(Artifact(sdist.url, sdist.sha256, "url"), self.args, self.env).path
        )
        with tempfile.TemporaryDirectory() as folder:
            for name, content in sorted(_metadata_files(path), key=lambda file: -file[0].count("/")):
                Path(folder, os.path.basename(name)).write_bytes(content)
            return importlib.metadata.Distribution.at(folder).requires or []

    def link(self, url: str) -> Link:
        address, fragment = urldefrag(url)
        return Link(index.with_credentials(address, self.logins, self.env), parse_qs(fragment).get("sha256", [None])[0])

    def _links(self, name: str, indexes: Sequence[str]) -> list[Link]:
        found = list(map(self.link, self.task.files))
        for page in (*self.task.links, *(f"{each.rstrip('/')}/{name}/" for each in indexes)):
            found += self._page(page)
        return found

    def _page(self, page: str) -> list[Link]:
        if page not in self._pages:
            address, dated = index.with_credentials(page, self.logins, self.env), bool(self.task.as_of)
            listed = self.run.once_a_run(
                ["page", address, dated], functools.partial(index.links, address, self.env, None, (403, 404), dated)
            )
            self._pages[page] = [link for link in (Link(*each) for each in listed) if link.supports(self.task.python)]
        return self._pages[page]


@functools.cache
def _tag_order(python: str, machine: str, glibc: str) -> dict[tags.Tag, int]:
    version, minors = fields(python)[:2], range(fields(glibc)[1], _OLDEST_GLIBC - 1, -1)
    systems = [name for minor in minors for name in filter(None, (f"manylinux_2_{minor}", _OLD_TAGS.get(minor)))]
    platforms, interpreter = [f"{name}_{machine}" for name in (*systems, "linux")], "cp{}{}".format(*version)
    ordered = [
        *tags.cpython_tags(version, [interpreter], platforms),
        *tags.compatible_tags(version, interpreter, platforms),
    ]
    return {tag: rank for rank, tag in enumerate(ordered)}


def _metadata_files(path: Path) -> list[tuple[str, bytes]]:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                return [(name, archive.read(name)) for name in archive.namelist() if _METADATA.fullmatch(name)]
        with tarfile.open(path) as tar:
            members = ((each.name, tar.extractfile(each)) for each in tar if _METADATA.fullmatch(each.name))
            return [(name, content.read()) for name, content in members if content]
    except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
        raise StackError("download-corrupt", f"{path.name} is not an archive: {error}.", "Check the index.") from None
