"""The one kind of error that gpufleet reports: what failed, and what to do about it."""

from __future__ import annotations

import errno
from typing import TypedDict

DISK_FULL_REMEDY = "Free space or inodes, or move the prefix or work_dir to another disk."


class Problem(TypedDict):
    id: str
    message: str
    remedy: str


class StackError(Exception):
    """A failure or a preflight problem. `id` is stable, and is a known failure's id where one fits."""

    def __init__(self, id: str, message: str, remedy: str = "") -> None:
        super().__init__(id, message, remedy)
        self.id = id
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}".strip()

    def to_dict(self) -> Problem:
        return {"id": self.id, "message": self.message, "remedy": self.remedy}


def from_os_error(error: OSError, places: str = "a file") -> StackError:
    """`places` is where it may have happened, since a write that fails does not name its file."""
    where = error.filename2 or error.filename or places
    reason = f"Cannot use {where}: {error.strerror or error}."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return StackError("disk-full", reason, DISK_FULL_REMEDY)
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return StackError("not-writable", reason, "Use become, or choose a prefix and work_dir that you can write.")
    return StackError("os-error", reason)
