"""The caches that an image is better without."""

from __future__ import annotations

import os
import re
import stat
from pathlib import Path
from typing import Iterable, Iterator

from ..._base.errors import StackError
from ..._base.jobs import Job, folder_of_jobs
from ..._base.prefix import host_path
from ..._runtime.session import Session

_BY_DIGEST = r".+-[0-9a-f]{10,12}(\.lock|\.partial|\.json)?"
# The folders that gpufleet fills in work_dir, and how it names what it puts into each.
WORK_FOLDERS = {
    "build-venvs": _BY_DIGEST,
    "builds": r"[0-9a-f]{32}|incoming",
    "cache": r"apt-lists|ccache|conda|conda-indexes|cuda|driver-stubs|mamba|pip|supplies|torch-libraries",
    "downloads": r"[0-9a-f]{64}|by-address|incoming|locks",
    "native": _BY_DIGEST,
    "pins": r"[0-9a-f]{32}\.(json|lock)",
    "tests": _BY_DIGEST,
    "tmp": re.escape(os.uname().nodename) + r"-\d+",
    "toolkits": r"(auto|[\d.]+)(-\w+)*",
    "tools": r"(pip|uv)-\w+-python3\.\d+(\.lock)?",
    "trees": _BY_DIGEST,
}
_APT = ("/var/cache/apt/*.bin", "/var/cache/apt/archives/*.deb", "/var/cache/apt/archives/partial/*")
_APT_LISTS = ("/var/lib/apt/lists/*_*", "/var/lib/apt/lists/partial/*")
_DNF = ("/var/cache/dnf/*", "/var/cache/libdnf5/*")


def find(session: Session) -> dict[str, list[Path]]:
    """The files and folders of each cache that holds anything."""
    if session.work_dir in (Path.home(), *Path.home().parents):
        message = f"work_dir is {session.work_dir}, where a folder such as downloads may not be gpufleet's."
        raise StackError("not-removable", message, "Give gpufleet_work_dir a folder of its own.")
    user_cache = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    caches = {
        "work_dir": list(_in_work_dir(session)),
        "pip": [host_path(f"{user_cache}/pip")],
    }
    if os.geteuid() == 0:
        caches.update(apt=list(_matches(*_APT, *_APT_LISTS)), dnf=list(_matches(*_DNF)))
    found = {name: [path for path in paths if any(_files(path))] for name, paths in caches.items()}
    return {name: paths for name, paths in found.items() if paths}


def require_idle(session: Session) -> None:
    """A build or download of any host that shares work_dir would lose its files."""
    own = folder_of_jobs(session.work_dir) / session.call["job"]
    for folder in own.parent.parent.glob("*/*"):
        if folder != own and Job(folder).running():
            message = f"{folder.name} is still running on {folder.parent.name}, and uses {session.work_dir}."
            raise StackError("work-dir-busy", message, "Seal the host when that has finished.")


def space(paths: Iterable[Path]) -> int:
    """The bytes that deleting these frees. A file that has a name elsewhere too, as conda's have, frees none."""
    names: dict[tuple[int, int], int] = {}
    total = 0
    for status in (status for path in paths for status in _files(path)):
        identity = (status.st_dev, status.st_ino)
        names[identity] = names.get(identity, 0) + 1
        if names[identity] == status.st_nlink:
            total += status.st_blocks * 512
    return total


def _in_work_dir(session: Session) -> Iterator[Path]:
    """Users point work_dir at a data disk, where `cache` or `tools` may hold their own files, or the prefix."""
    prefix = session.prefix.path.resolve()
    for name, ours in WORK_FOLDERS.items():
        folder = session.work_dir / name
        if "gpufleet" in session.work_dir.name and folder.resolve() not in (prefix, *prefix.parents):
            yield folder
        elif folder.is_dir():
            yield from (entry for entry in sorted(folder.iterdir()) if re.fullmatch(ours, entry.name))


def _matches(*patterns: str) -> Iterator[Path]:
    for pattern in patterns:
        yield from sorted(Path("/").glob(pattern[1:]))


def _files(path: Path) -> Iterator[os.stat_result]:
    try:
        status = path.lstat()
    except FileNotFoundError:
        return
    if stat.S_ISDIR(status.st_mode):
        for entry in path.iterdir():
            yield from _files(entry)
    elif stat.S_ISREG(status.st_mode):
        yield status
