"""Lists of files with their size, time, mode and hash, and how the disk differs from one."""

from __future__ import annotations

import contextlib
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
    # From an open folder, the kernel does not walk down to `root` for each file, which takes a third of the time.
    with _opened(base) as folder:
        for entry in entries:
            name = entry[0]
            try:
                status = os.lstat(os.path.join(base, name) if folder is None else name, dir_fd=folder)
                fault = None if _intact(base, entry, status, deep) else "altered"
            except (FileNotFoundError, NotADirectoryError):
                fault = "missing"
            except OSError:
                fault = "unreadable"
            if fault:
                found.append(f"{fault}: {os.path.join(base, name)}")
    return found


@contextlib.contextmanager
def _opened(folder: str) -> Iterator[int | None]:
    with contextlib.ExitStack() as stack:
        descriptor = None
        with contextlib.suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            stack.callback(os.close, descriptor)
        yield descriptor


def _intact(base: str, entry: Entry, status: os.stat_result, deep: bool) -> bool:
    if len(entry) == 2:
        return bool(read_link(os.path.join(base, entry[0])) == entry[1])
    name, size, mtime, mode, digest = entry
    if status.st_size != size or status.st_mode != stat.S_IFREG | mode:
        return False
    # Container images and tar keep whole seconds.
    same_time = status.st_mtime_ns == mtime or status.st_mtime_ns == mtime - mtime % _SECOND
    return (same_time and not deep) or bool(sha256_file(os.path.join(base, name)) == digest)
