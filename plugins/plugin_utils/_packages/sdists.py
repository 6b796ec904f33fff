"""What uv needs to know of packages that have no wheel. It is read from their files, and none of their code is run."""

from __future__ import annotations

import contextlib
import importlib.metadata
import os
import re
import tarfile
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urldefrag

from ...module_utils._base.errors import StackError
from ...module_utils._base.options import Args
from ...module_utils._net import index
from ...module_utils._net.download import file_name
from ...module_utils._net.index import Link
from ...module_utils._net.pip_settings import local_path
from ...module_utils._runtime.call import Artifact
from .._transport.store import Store

with contextlib.suppress(ImportError):  # ansible-core brings it, but not into its sanity test of imports.
    from packaging.utils import InvalidSdistFilename, parse_sdist_filename

_METADATA = re.compile(r"[^/]+/PKG-INFO|[^/]+/(?:[^/]+/)?[^/]+\.egg-info/requires\.txt")


@dataclass
class Sdists:
    store: Store
    args: Args
    env: Mapping[str, str]

    def offered(
        self, name: str, python: str, indexes: Sequence[str], places: Sequence[str], files: Sequence[str]
    ) -> dict[str, Link]:
        """By version. The first index that has a version gives it."""
        links = [Link(urldefrag(url).url, urldefrag(url).fragment.partition("sha256=")[2] or None) for url in files]
        for page in (*places, *(f"{each.rstrip('/')}/{name}/" for each in indexes)):
            with contextlib.suppress(StackError):
                links += index.links(page, self.env)
        found: dict[str, Link] = {}
        for link in (each for each in links if each.supports(python) and not each.yanked):
            with contextlib.suppress(InvalidSdistFilename, ValueError):
                its_name, version = parse_sdist_filename(file_name(link.url))
                if its_name == name:
                    found.setdefault(str(version), link)
        return found

    def requirements(self, link: Link) -> list[str]:
        path = (
            local_path(link.url) or self.store.obtain(Artifact(link.url, link.sha256, "url"), self.args, self.env).path
        )
        with tempfile.TemporaryDirectory() as folder:
            for name, content in sorted(_metadata_files(path), key=lambda file: -file[0].count("/")):
                Path(folder, os.path.basename(name)).write_bytes(content)
            return importlib.metadata.Distribution.at(folder).requires or []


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
