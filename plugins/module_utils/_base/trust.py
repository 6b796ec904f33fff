"""Root must not run or believe a file that another user could have replaced."""

from __future__ import annotations

import grp
import os
import pwd
import stat
from pathlib import Path

from .errors import StackError
from .files import read_text

PROBLEM = "untrusted-folder"
_NOBODY = 65534
_LONGEST_LINK_CHAIN = 40


def weakness(path: str | Path, ownerless_too: bool = True) -> str | None:
    """How another user could replace `path` or add to it, if this process is root's. Links are followed."""
    if os.geteuid() != 0:
        return None
    current, pending, links = Path("/"), list(reversed(Path(os.path.abspath(path)).parts)), 0
    while pending and links < _LONGEST_LINK_CHAIN:
        current = Path(os.path.normpath(current / pending.pop()))
        try:
            status = current.lstat()
        except OSError:
            return None
        if not _is_root(status.st_uid) and (ownerless_too or _has_account(status.st_uid)):
            return f"{current} belongs to user {status.st_uid}"
        if stat.S_ISLNK(status.st_mode):
            pending += reversed(Path(os.readlink(current)).parts)
            current, links = current.parent, links + 1
        elif _others_write(status) and not (pending and status.st_mode & stat.S_ISVTX):
            return f"other users can write to {current}"
    return None


def may_run(program: str) -> bool:
    """For a program that was found, not named. A vendor's archive often leaves files to a user who does not exist."""
    return not weakness(program, ownerless_too=False)


def require(*folders: Path) -> None:
    for why in filter(None, map(weakness, folders)):
        raise StackError(
            PROBLEM,
            f"Root would run files that another user can replace: {why}.",
            "Run as that user, or choose a gpufleet_prefix and gpufleet_work_dir that only root can write. "
            f"If the host has no other users, add {PROBLEM} to gpufleet_ignore_problems.",
        )


def _has_account(uid: int) -> bool:
    try:
        return bool(pwd.getpwuid(uid))
    except KeyError:
        return False


def _is_root(uid: int) -> bool:
    # In a user namespace, the real root's files show as nobody's.
    return uid == 0 or (uid == _NOBODY and "4294967295" not in (read_text("/proc/self/uid_map") or "4294967295"))


def _others_write(status: os.stat_result) -> bool:
    if status.st_mode & stat.S_IWOTH:
        return True
    if not status.st_mode & stat.S_IWGRP or status.st_gid == 0:
        return False
    try:
        return grp.getgrgid(status.st_gid).gr_name != "staff"  # On Debian it owns /usr/local, and counts as root.
    except KeyError:
        return True
