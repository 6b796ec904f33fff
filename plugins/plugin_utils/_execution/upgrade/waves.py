"""Puts hosts into waves: a canary, then batches. Hosts that share a prefix stay together."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import TypedDict

from ....module_utils._base.errors import StackError

Wave = list[str]


class Enrolled(TypedDict):
    pending: bool
    unfinished: bool
    changes_prefix: bool
    identities: list[str]
    """Of its prefix."""
    sharers: list[str]
    sharers_file: str


def batch_size(batch: str, hosts: int) -> int:
    match = re.fullmatch(r"([1-9]\d*)\s*(%?)", batch)
    if not match or (match[2] and int(match[1]) > 100):
        message = f"gpufleet_upgrade_batch: {batch!r} is not a batch size."
        raise StackError("bad-value", message, "Give a number of hosts, such as 4, or a share, such as 10%.")
    return max(1, hosts * int(match[1]) // 100) if match[2] else int(match[1])


def groups(enrolled: Mapping[str, Enrolled]) -> list[Wave]:
    """The hosts that have work, by prefix. Those that an earlier run left out of service come first."""
    first_with: dict[str, str] = {}
    by_prefix: dict[str, Wave] = {}
    for name, host in enrolled.items():
        if host["pending"]:
            first = next((first_with[each] for each in host["identities"] if each in first_with), name)
            first_with.update(dict.fromkeys(host["identities"], first))
            by_prefix.setdefault(first, []).append(name)
    return sorted(by_prefix.values(), key=lambda group: not any(enrolled[name]["unfinished"] for name in group))


def absent_sharers(group: Wave, enrolled: Mapping[str, Enrolled], inventory: Collection[str]) -> list[str]:
    """Hosts that use this group's prefix and cannot be drained, since they failed or are outside --limit."""
    if not any(enrolled[name]["changes_prefix"] for name in group):
        return []
    known = {sharer for name in group for sharer in enrolled[name]["sharers"]}
    return sorted(name for name in known if name in inventory and name not in enrolled)


def arrange(together: Sequence[Wave], canary: int, batch: int) -> list[Wave]:
    """A wave is larger than asked only if it is a single group."""
    waves: list[Wave] = []
    for group in together:
        limit = canary if canary and len(waves) == 1 else batch
        if waves and len(waves[-1]) + len(group) <= limit:
            waves[-1] += group
        else:
            waves.append(list(group))
    return waves


def why_stopped(failed: Collection[str], canaries: Collection[str], max_failures: int) -> str | None:
    dead_canaries = [name for name in canaries if name in failed]
    if dead_canaries:
        return f"the canary {', '.join(dead_canaries)} failed"
    if len(failed) > max_failures:
        return f"{', '.join(sorted(failed))} failed, and gpufleet_upgrade_max_failures is {max_failures}"
    return None
