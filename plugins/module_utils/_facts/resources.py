"""How many cores and how much memory this process may use, within its cgroup's limits."""

from __future__ import annotations

import math
import os
import re
from pathlib import Path
from typing import Iterator

from .._base.files import read_text


def memory() -> dict[str, int | None]:
    """Bytes: the machine's `total`, the cgroup's `limit` if it has one, and what is `available` within both."""
    sizes = {name: int(kib) * 1024 for name, kib in re.findall(r"(\w+):\s+(\d+)", read_text("/proc/meminfo") or "")}
    total = sizes.get("MemTotal", 0)
    available, limit = sizes.get("MemAvailable", total), None
    for group in _cgroups("memory"):
        allowed = _number(group / "memory.max") or _number(group / "memory.limit_in_bytes")
        if allowed and allowed < total:
            # Page cache counts as used, but gives way to a build.
            held = re.findall(r"^(?:anon|total_rss) (\d+)", read_text(group / "memory.stat") or "", re.MULTILINE)
            available = min(available, max(allowed - sum(map(int, held)), 0))
            limit = min(limit or allowed, allowed)
    return {"total": total, "limit": limit, "available": available}


def cpus() -> int:
    count = len(os.sched_getaffinity(0))
    for group in _cgroups("cpu"):
        text = (
            read_text(group / "cpu.max")
            or f"{_number(group / 'cpu.cfs_quota_us')} {_number(group / 'cpu.cfs_period_us')}"
        )
        match = re.match(r"(\d+) (\d+)", text)
        if match:
            count = min(count, math.ceil(int(match.group(1)) / int(match.group(2))))
    return max(count, 1)


def oom_kills() -> int:
    """How many processes the kernel has killed for memory so far, in this cgroup and on this machine."""
    files = [group / name for group in _cgroups("memory") for name in ("memory.events", "memory.oom_control")]
    text = "\n".join(read_text(path) or "" for path in (*files, Path("/proc/vmstat")))
    return sum(map(int, re.findall(r"^oom_kill (\d+)", text, re.MULTILINE)))


def _cgroups(controller: str) -> Iterator[Path]:
    """This process's cgroup and its parents, version 1 and 2. A container sees its own as the root."""
    for line in (read_text("/proc/self/cgroup") or "").splitlines():
        _unused, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            root = Path("/sys/fs/cgroup", controller if controllers else "")
            own = Path(path.lstrip("/"))
            yield from (root / group for group in (own, *own.parents))


def _number(path: Path) -> int | None:
    text = (read_text(path) or "").strip()
    return int(text) if text.isdigit() else None
