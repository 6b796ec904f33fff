"""Lists of files with their size, time, mode and hash, and how the disk differs from one."""

from __future__ import annotations

import os
import stat
from typing import Any, Collection, Iterable, Iterator, List

from .._base.files import read_link, sha256_data, sha256_file

# [path, size, mtime in ns, mode, sha256] for a file; [path, target] for a link.
Entry = List[Any]
_SECOND = 10**9


def walk(root: str, skip: Collection[str] = ("__pycache__",)) -> Iterator[str]:
    """Every file and link below `root`, relative to it, in a fixed order. Links are not followed."""
    pending = [""]
    while pending:
        folder = pending.pop()
        with os.scandir(os.path.join(root, folder)) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if entry.name in skip:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    pending.append(f"{folder}{entry.name}/")
                elif entry.is_symlink() or entry.is_file():
                    yield folder + entry.name


def record(root: str, names: Iterable[str]) -> list[Entry]:
    entries: list[Entry] = []
    for name in names:
        path = os.path.join(root, name)
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            entries.append([name, os.readlink(path)])
        else:
            entries.append([name, status.st_size, status.st_mtime_ns, stat.S_IMODE(status.st_mode), sha256_file(path)])
    return entries


def content_digest(entries: Iterable[Entry]) -> str:
    """A hash of names, contents and executable bits. Times do not count."""
    return sha256_data(
        [entry if len(entry) == 2 else [entry[0], bool(entry[3] & 0o100), entry[4]] for entry in entries]
    )


def drift(root: str, entries: Iterable[Entry], deep: bool = False) -> list[str]:
    """One line for each file that is missing or altered. Without `deep`, only files with a new time are hashed."""
    found = []
    base = root.rstrip("/") + "/"
    for entry in entries:
        path = entry[0] if entry[0].startswith("/") else base + entry[0]
        try:
            if not _intact(path, entry, deep):
                found.append(f"altered: {path}")
        except (FileNotFoundError, NotADirectoryError):
            found.append(f"missing: {path}")
        except OSError:
            found.append(f"unreadable: {path}")
    return found


def _intact(path: str, entry: Entry, deep: bool) -> bool:
    status = os.lstat(path)
    if len(entry) == 2:
        return bool(read_link(path) == entry[1])
    _unused, size, mtime, mode, digest = entry
    if status.st_size != size or status.st_mode != stat.S_IFREG | mode:
        return False
    # Container images and tar keep whole seconds.
    same_time = status.st_mtime_ns == mtime or status.st_mtime_ns == mtime - mtime % _SECOND
    return (same_time and not deep) or bool(sha256_file(path) == digest)
