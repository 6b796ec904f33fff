"""A source folder as a build sees it: without what earlier builds and tools have left in it."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path
from typing import Iterable, Iterator

from .._base.errors import StackError
from .._base.files import sha256_data
from .._base.process import query
from .._state import manifest, watches
from .._state.receipts import Watch
from . import git

_LEFTOVER_NAMES = (".git", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".eggs", "_skbuild")
_LEFTOVER_PATHS = re.compile(
    r"(^|/)(build/(lib|(lib|temp|bdist|scripts)[.-][^/]*)|dist/[^/]*\.(whl|tar\.gz))$|\.egg-info$"
)
# A folder that holds one of these is a build tree, an environment or a cache, whatever its name.
_GENERATED_MARKS = ("CMakeCache.txt", "pyvenv.cfg", "CACHEDIR.TAG", "conda-meta")
# A CI job's clone has its token in the remote's address or in a header, and git repeats addresses in its logs.
_GIT_CREDENTIALS = re.compile(rb"(?im)(?<=://)(?<!ssh://)[^/\s]+@|^\s*extraheader\s*=.*$")
_GIT_LOGS = re.compile(r"(^|/)(logs/(HEAD$|refs/)|FETCH_HEAD$)")


class Folder:
    def __init__(self, path: Path, outside: Iterable[Path] = ()) -> None:
        """`outside` are folders of ours, which are no part of a source even if they lie in it."""
        if not path.is_dir():
            raise StackError("source-missing", f"There is no folder {path}.", "Correct the path.")
        self.path = path.resolve()
        self._outside = {os.path.realpath(folder) for folder in outside}
        self._left_out = set(_LEFTOVER_NAMES)
        self.files = dict(self._walk(str(self.path), "", (str(self.path),)))
        """Where each file really is, by its name in the source."""

    def digest(self) -> str:
        entries = [[name, *manifest.record("/", [path])[0][1:]] for name, path in self.files.items()]
        content = manifest.content_digest(entries)
        if not self._needs_history():
            return content
        describe = ["git", "-C", str(self.path), "describe", "--tags", "--long", "--always"]
        return sha256_data([content, query(describe, git.without_repository(os.environ)).output])

    def members(self) -> dict[str, str | bytes]:
        """`files`, and the repository too if the project reads its version from that. Bytes are a file's contents."""
        members: dict[str, str | bytes] = dict(self.files)
        if self._needs_history():
            repository = self.path / ".git"
            # git wants these folders even when they are empty, as in a clone of one tag.
            members.update({f".git/{name}": str(repository / name) for name in ("refs", "objects")})
            for name in manifest.walk(str(repository), ()):
                path = repository / name
                if not _GIT_LOGS.search(name):
                    is_config = path.name == "config"
                    members[f".git/{name}"] = _GIT_CREDENTIALS.sub(b"", path.read_bytes()) if is_config else str(path)
        return members

    def copy_to(self, destination: Path) -> None:
        destination.mkdir(parents=True, exist_ok=True)
        for name, member in self.members().items():
            copy = destination / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(member, bytes):
                copy.write_bytes(member)
            elif os.path.islink(member):
                os.symlink(os.readlink(member), copy)
            elif os.path.isdir(member):
                copy.mkdir()
            else:
                shutil.copy2(member, copy)
                copy.chmod(copy.stat().st_mode | 0o200)

    def watch(self) -> Watch:
        in_use = {part for name in self.files for part in name.split("/")}
        return watches.tree(str(self.path), sorted(self._left_out - in_use))

    def _needs_history(self) -> bool:
        return (self.path / ".git").is_dir() and git.reads_version_from_git(self.path)

    def _walk(self, folder: str, relative: str, visiting: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            name, path = relative + entry.name, entry.path
            # A link that leads out of the source would dangle in a copy, so what it leads to takes its place.
            if entry.is_symlink() and os.path.exists(path) and _leaves(name, os.readlink(path)):
                path = os.path.realpath(path)
            is_folder = os.path.isdir(path) and not os.path.islink(path)
            if entry.name in _LEFTOVER_NAMES or _LEFTOVER_PATHS.search(name) or (is_folder and self._is_ours(path)):
                self._left_out.add(entry.name)
            elif is_folder and not any(f"{each}/".startswith(f"{path}/") for each in visiting):
                yield from self._walk(path, f"{name}/", (*visiting, path))
            elif os.path.islink(path) or os.path.isfile(path):
                yield name, path

    def _is_ours(self, path: str) -> bool:
        generated = any(os.path.exists(os.path.join(path, mark)) for mark in _GENERATED_MARKS)
        return path in self._outside or (generated and not os.path.exists(os.path.join(path, "CMakeLists.txt")))


def _leaves(name: str, target: str) -> bool:
    return os.path.isabs(target) or os.path.normpath(os.path.join(os.path.dirname(name), target)).startswith("..")
