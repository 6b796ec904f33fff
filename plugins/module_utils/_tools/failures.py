"""What a failed command's output says about trying again: here, with fewer jobs, or on another host."""

from __future__ import annotations

import re
import time
from typing import Callable

from .._base.process import Completed
from .._runtime.session import Session

_TAIL = 20_000
_NETWORK_TRIES = 4
_COMPILE_ERROR = re.compile(r"(?::\d+|\(\d+\)): (?:fatal |catastrophic )?error|undefined reference to")
_DISK_FULL = re.compile(r"No space left on device|Disk quota exceeded", re.IGNORECASE)
_KILLED = re.compile(
    r"Killed signal terminated|died due to signal 9|signal 9 \[Killed\]|[Ee]rror 137\b|code=137\b|\bKilled$"
    r"|virtual memory exhausted|out of memory allocating|LLVM ERROR: out of memory|Cannot allocate memory|oom[-_]kill",
    re.MULTILINE,
)
_NETWORK = re.compile(
    r"Connection (?:reset|refused|timed out|aborted|broken)|Read timed out|Temporary failure in name|early EOF"
    r"|Could not resolve host|RPC failed|IncompleteRead|RemoteDisconnected|urlopen error|HTTP Error (?:429|50\d)"
    r"|too many 50\d error|returned error: (?:429|50\d)|Failed to connect to|Each download failed|ContentTooShort"
)
# Another host may well succeed where one failed like this.
_HOSTS_OWN_FAULTS = (
    *("disk-full", "not-writable", "os-error", "package-missing", "compiler-out-of-memory", "interrupted"),
    *("network-failure", "environment-script"),
)


def is_disk_full(output: str) -> bool:
    return bool(_DISK_FULL.search(output))


def last_words(output: str) -> str:
    """The end of the output, unless a compile error in it already explains the failure."""
    tail = output[-_TAIL:]
    return "" if _COMPILE_ERROR.search(tail) else tail


def is_network_failure(output: str) -> bool:
    return bool(_NETWORK.search(last_words(output)))


def is_out_of_memory(output: str, kernel_killed: bool) -> bool:
    """The kernel's count of kills includes other people's processes, so a compile error outweighs it."""
    return (kernel_killed and not _COMPILE_ERROR.search(output)) or bool(_KILLED.search(output[-_TAIL:]))


def is_hosts_own(cause: str, output: str) -> bool:
    """Whether a failure says nothing about the same build on another host."""
    if cause == "command-failed":
        return is_disk_full(output) or is_network_failure(output)
    return cause in _HOSTS_OWN_FAULTS


def with_retries(session: Session, attempt: Callable[[int], Completed]) -> Completed:
    """Repeats `attempt`, which is given its number, for as long as it is the network that fails."""
    for number in range(_NETWORK_TRIES):
        done = attempt(number)
        if done.status == 0 or not is_network_failure(done.output) or number == _NETWORK_TRIES - 1:
            break
        session.log.note("the network failed; trying again")
        time.sleep(2**number)
    return done
