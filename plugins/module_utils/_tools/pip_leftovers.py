"""Clears away what a pip that was cut short leaves in an environment, since pip never does.

pip renames the old version's folders to `~...`, writes the new files, and writes the new RECORD last. It takes a
half-written package for an installed one, and cannot remove one that has no RECORD.
"""

from __future__ import annotations

import contextlib
import glob
import os
from pathlib import Path
from typing import Callable, Iterable, Iterator

from .._base.files import locked, remove
from .._base.process import Completed
from .._facts import distributions

# While it exists, pip runs or was killed. Only what is at least as new can be that pip's.
_MARKER = ".gpufleet-pip-running"


def around(pip: Callable[[], Completed], site: Path, waiting: Callable[[str], None]) -> Completed:
    """Runs a pip that changes this site-packages. Clears up after an earlier one, and after this one if it fails."""
    if not os.access(site, os.W_OK):
        return pip()
    with locked(site, waiting):
        _clear(site)
        (site / _MARKER).touch()
        done = pip()
        if done.status:
            _clear(site)
        remove(site / _MARKER)
    return done


def clear(folders: Iterable[str], waiting: Callable[[str], None]) -> None:
    """Clears up in those of the folders that are an environment whose pip was killed."""
    for site in map(Path, folders):
        if os.path.exists(site / _MARKER):
            with locked(site, waiting):
                _clear(site)


def _clear(site: Path) -> None:
    if not (site / _MARKER).exists():
        return
    began = (site / _MARKER).stat().st_mtime_ns
    stashes = [folder for folder in _stashes(site) if folder.lstat().st_ctime_ns >= began]
    present = set(site.glob("[!~]*.dist-info"))
    unfinished = [folder for folder in present if folder.stat().st_mtime_ns >= began and not _is_whole(folder)]
    stashed = [folder for folder in stashes if folder.parent == site and folder.suffix == ".dist-info"]
    for path in _files_of([*stashed, *unfinished]) - _files_of(present.difference(unfinished)):
        _remove_with_bytecode(path, site)
    for folder in (*stashes, *unfinished):
        remove(folder)
    remove(site / _MARKER)


def _stashes(site: Path) -> Iterator[Path]:
    """Also those within namespace packages, such as `nvidia/~ublas`."""
    for parent, names, _unused in os.walk(site):
        yield from (Path(parent, name) for name in names if name.startswith("~"))
        names[:] = [name for name in names if not name.startswith("~")]


def _is_whole(folder: Path) -> bool:
    """The RECORD that comes in a wheel does not list the file that names its installer."""
    return (folder / "METADATA").exists() and f"{folder.name}/INSTALLER" in distributions.listed_files(folder)


def _files_of(folders: Iterable[Path]) -> set[Path]:
    """Without the RECORDs, which have to last until all that they list is gone."""
    listed = ((folder.parent, name) for folder in folders for name in distributions.listed_files(folder))
    return {Path(os.path.normpath(site / name)) for site, name in listed if not name.endswith(".dist-info/RECORD")}


def _remove_with_bytecode(path: Path, site: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        return
    cache = path.parent / "__pycache__"
    for file in (*(cache.glob(f"{glob.escape(path.stem)}.*.pyc") if path.suffix == ".py" else ()), path):
        remove(file)
    for folder in (cache, *path.parents):
        if site in folder.parents:
            with contextlib.suppress(OSError):
                folder.rmdir()
