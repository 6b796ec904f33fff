"""The tiers of tests, and which of them this machine allows.

A test is in the tier that it is marked with, and otherwise in `base`, which needs only what `make site` needs.
"""

import os
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from support.cache import cache_root

TOOLS = ("cmake", "git", "openssl", "patch", "xz", "zstd")
HOST_TOOLS = ("dpkg-deb", "gpg", "ip", "mmdebstrap", "mount", "nsenter", "pgrep", "ssh", "unshare")
NEWEST_GCC = 13  # that CUDA 12.6 accepts
MOUNT_AN_OVERLAY = "mkdir l u w m && mount -t overlay -o lowerdir=l,upperdir=u,workdir=w overlay m"


class Lack(NamedTuple):
    reason: str
    command: str
    """Mends it."""


class Tier(NamedTuple):
    name: str
    lacks: Callable[[], Iterable[Lack]]
    by_default: bool = True


def _tools_lack() -> Iterator[Lack]:
    if missing := _missing(TOOLS):
        yield Lack(f"missing {missing}", "sudo apt-get install cmake git openssl patch xz-utils zstd")


def _conda_lacks() -> Iterator[Lack]:
    yield from _tools_lack()
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        yield Lack("missing Python's headers", "sudo apt-get install python3-dev")
    if _missing(["micromamba"]):
        yield Lack("missing micromamba", "make micromamba")
    gcc = subprocess.run("gcc -dumpversion", shell=True, capture_output=True, text=True).stdout
    if int(gcc.partition(".")[0] or 0) > NEWEST_GCC:
        yield Lack(f"CUDA 12.6 takes gcc up to {NEWEST_GCC}", "PATH=FOLDER_OF_AN_OLDER_GCC:$PATH make test")


def _hosts_lack() -> Iterator[Lack]:
    if os.geteuid() != 0:
        yield Lack("needs root", "sudo .ci/run")
    elif missing := _missing(HOST_TOOLS):
        yield Lack(f"missing {missing}", ".ci/install")
    elif refusal := _refusal("true"):
        yield Lack(f"cannot make namespaces ({refusal})", "docker run --privileged ...")
    elif _refusal(MOUNT_AN_OVERLAY):
        yield Lack(f"cannot mount an overlay in {cache_root()}", "GPUFLEET_TEST_CACHE=ANOTHER_DISK make test")
    else:
        yield from _conda_lacks()


# A test may use whatever the tiers before its own provide.
TIERS = (
    Tier("base", list),
    Tier("tools", _tools_lack),
    Tier("conda", _conda_lacks),
    Tier("torch", _conda_lacks, by_default=False),
    Tier("hosts", _hosts_lack),
)
NAMES = tuple(tier.name for tier in TIERS)
running: str | None = None
"""The tier of the test that is running."""


def left_out(asked: Iterable[str] | None) -> dict[str, list[Lack]]:
    """Why each tier that will not run does not. With nothing asked for, those run that the machine allows."""
    found = {}
    for tier in TIERS:
        wanted = tier.by_default if asked is None else tier.name in asked
        lacks = list(tier.lacks()) if wanted or asked is None else []
        if not wanted:
            lacks.append(Lack("not asked for", f"make test TIERS={tier.name}"))
        if lacks:
            found[tier.name] = lacks
    return found


def describe(lacks: list[Lack]) -> str:
    reasons, commands = zip(*lacks, strict=True)
    return f"{'; '.join(reasons)}\n    To enable: {' && '.join(commands)}"


def require(tier: str, what: str) -> None:
    """Fails a test that is in too low a tier, also on a machine that has everything."""
    allowed = running is None or NAMES.index(running) >= NAMES.index(tier)
    assert allowed, f"This test uses {what}, so it needs @pytest.mark.{tier}."


def _missing(programs: Iterable[str]) -> str:
    path = f"{os.environ['PATH']}:/usr/sbin:/sbin"
    return ", ".join(name for name in programs if not shutil.which(name, path=path))


def _refusal(script: str) -> str:
    with tempfile.TemporaryDirectory(dir=cache_root()) as folder:
        command = ["unshare", "--mount", "--pid", "--net", "--fork", "sh", "-c", script]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return (done.stderr.strip() or f"{shlex.join(command)} failed") if done.returncode else ""
