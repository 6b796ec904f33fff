"""Why NVIDIA's runfile failed. Its own words often name another cause, or two."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from ..._base.errors import StackError
from ..._base.files import human_size, is_nearly_full
from ..._base.process import Completed
from ..._runtime.session import command_error

_NO_SPACE = re.compile(r"No space left|Disk quota exceeded|Not enough space|Disk space check has failed")


def explain(done: Completed, log: str, runfile: Path, folder: Path, work_dir: Path) -> StackError | None:
    """None if it did its work. A copy that ran out of space is a failure, whatever the exit status."""
    out_of_space = _NO_SPACE.search(f"{done.output}\n{log}")
    if not (done.status or out_of_space):
        return None
    free = {place: shutil.disk_usage(place).free for place in (folder.parent, work_dir)}
    if "Extraction failed" in done.output:  # It has deleted what it unpacked, so that space is free again.
        if out_of_space or free[work_dir] < 2 * runfile.stat().st_size:
            return _disk_full({work_dir: free[work_dir]})
        return StackError(
            "download-corrupt",
            f"{runfile.name} cannot unpack itself, though {work_dir} has {human_size(free[work_dir])} free.",
            "Get it again, with a checksum. If it is whole, check your disk quota, and that the host has gzip.",
        )
    if out_of_space or any(map(is_nearly_full, free)):
        return _disk_full(free)
    if "libxml2.so.2: cannot open" in done.output:
        return StackError(
            "package-missing",
            "NVIDIA's installer needs libxml2.so.2, which this host lacks.",
            "Add libxml2 to gpufleet_packages, or set method: redist, which runs no installer.",
        )
    errors = [line for line in log.splitlines() if "[ERROR]" in line]
    return command_error("NVIDIA's installer", Completed(done.status, " ".join(errors) or done.output))


def _disk_full(free: dict[Path, int]) -> StackError:
    left = ", and ".join(f"{place} has {human_size(size)} free" for place, size in free.items())
    return StackError(
        "disk-full",
        f"NVIDIA's installer ran out of disk space: {left}.",
        "The prefix and work_dir each need about twice the runfile's size. Free space, or move them to another disk.",
    )
