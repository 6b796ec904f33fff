"""Copies a venv with hard links, and gives the copy another path."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import stat
from pathlib import Path
from typing import Collection, Dict, Iterable, Sequence

from ..._base.files import link_or_copy, read_text, sha256_file, write_text
from ..._facts import distributions
from ..._state import drafts, manifest, receipts
from ..._state.manifest import Entry
from ..._state.receipts import Receipt

_LARGEST_SCRIPT = 1 << 20

Rewritten = Dict[str, Entry]
"""The manifest's entry for each script that was rewritten, by the hash that it had."""


def copy(source: Path, destination: Path) -> None:
    for folder, folders, files in os.walk(source):
        target = os.path.join(destination, os.path.relpath(folder, source))
        os.makedirs(target, exist_ok=True)
        shutil.copymode(folder, target)
        for name in (*files, *(each for each in folders if os.path.islink(f"{folder}/{each}"))):
            try:
                os.link(f"{folder}/{name}", f"{target}/{name}", follow_symlinks=False)
            except OSError:
                shutil.copy2(f"{folder}/{name}", f"{target}/{name}", follow_symlinks=False)


def relocate_scripts(venv: Path, old: Sequence[str], new: str) -> Rewritten:
    """Each is written anew, so no other copy of the venv sees the change."""
    rewritten = {}
    for path in (each for each in venv.glob("bin/*") if each.is_file() and not each.is_symlink()):
        status = path.stat()
        text = (read_text(path) or "") if status.st_size < _LARGEST_SCRIPT else ""
        moved = drafts.relocated(text, old, new)
        if moved != text and "\0" not in text:
            before = sha256_file(path)
            write_text(path, moved, stat.S_IMODE(status.st_mode), durable=False)
            rewritten[before] = manifest.record("/", [str(path)])[0]
    return rewritten


def relocate_receipt(path: Path, old: Sequence[str], new: str, rewritten: Rewritten) -> Receipt | None:
    """A script that was damaged had another hash, so it still counts as damaged."""
    receipt = receipts.read(path)
    if not receipt:
        return None
    receipt = Receipt(**json.loads(drafts.relocated(json.dumps(vars(receipt)), old, new)))
    for entry in (each for each in receipt.files if each[-1] in rewritten):
        _unused, entry[1], entry[2], _unused, entry[4] = rewritten[entry[4]]
    return receipt


def listing(venv: Path) -> list[str]:
    """Enough to tell later what a user has added."""
    return sorted(
        str(path.relative_to(venv))
        for pattern in ("*", "bin/*", "lib/*/site-packages/*")
        for path in venv.glob(pattern)
    )


def carry_over(source: Path, known: Collection[str], destination: Path, watched: Collection[str]) -> None:
    """Repeats what users did to `source` since its listing was `known`. The `watched` packages stay as they are."""
    site, new_site = (next(venv.glob("lib/*/site-packages"), None) for venv in (source, destination))
    if not (site and new_site and site.parent.name == new_site.parent.name):
        return
    for package in distributions.installed(str(new_site)).values():
        entry = package.folder.relative_to(destination)
        if str(entry) in known and not (source / entry).exists() and package.name not in watched:
            remove_files(distributions.all_files(new_site, package.name), new_site)
    added = {source / name for name in set(listing(source)).difference(known)}
    packages = [each for each in distributions.installed(str(site)).values() if each.folder in added]
    theirs = {file for each in packages if each.name in watched for file in distributions.all_files(site, each.name)}
    files = [path for top in added for path in (top, *([] if top.is_symlink() else top.rglob("*")))]
    for package in (each for each in packages if each.name not in watched):
        remove_files(distributions.all_files(new_site, package.name), new_site)
        files += distributions.all_files(site, package.name)
    for path in (each for each in files if each not in theirs and (each.is_symlink() or each.is_file())):
        target = destination / os.path.relpath(path, source)
        if not os.path.lexists(target):
            link_or_copy(path, target)


def remove_files(files: Iterable[Path], site: Path) -> None:
    """With the folders in site-packages that this leaves empty."""
    folders: set[Path] = set()
    for path in files:
        path.unlink(missing_ok=True)
        folders.update(each for each in path.parents if site in each.parents)
    for folder in sorted(folders, reverse=True):
        with contextlib.suppress(OSError):
            folder.rmdir()
