"""Which packages a host has. The same commands and parser serve the probe, the planner and the modules."""

from __future__ import annotations

import re
import shutil
from fnmatch import fnmatchcase
from typing import Dict, Iterable, Mapping, NamedTuple, Sequence

from .._base.errors import StackError
from .._base.files import read_text
from .._base.process import query

_VERSION_LOCKS = ("/etc/dnf/plugins/versionlock.list", "/etc/dnf/versionlock.toml")  # dnf 4's, and dnf 5's.
_LOCKED = re.compile(r"""^(?:\d+:)?([\w.+-]+)-[^-\s]+-[^-\s]+$|^name *= *["']([\w.+-]+)["']""", re.M)
_PACKAGE = re.compile(r"([A-Za-z0-9][\w.+()-]*)\s*(?:==?\s*([\w*][\w.+~:*^-]*))?")
_DPKG_FORMAT = r"${db:Status-Abbrev}\t${Package}\t${Version}\t${Provides}\n"
_RPM_FORMAT = (
    r"ii \t%{NAME}\t%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\t[%{PROVIDENAME}, ]"
    r"%{NAME}-%{VERSION}, %{NAME}-%{VERSION}-%{RELEASE}, %{NAME}-%{VERSION}-%{RELEASE}.%{ARCH}\n"
)


class Package(NamedTuple):
    name: str
    version: str | None = None
    """Exact, without its epoch or revision, or a pattern such as `560.*`."""

    @classmethod
    def parse(cls, text: str) -> Package:
        match = _PACKAGE.fullmatch(text.strip())
        if not match or match[1].endswith("-"):  # apt reads a trailing dash as "remove".
            raise StackError("bad-value", f"{text!r} is not a system package.", "Write NAME or NAME=VERSION.")
        return cls(match[1], match[2])

    def accepts(self, version: str) -> bool:
        if not self.version:
            return True
        version = version if ":" in self.version else version.rpartition(":")[2]
        return any(fnmatchcase(version, self.version + rest) for rest in ("", "[-+]*"))

    def __str__(self) -> str:
        return f"{self.name}={self.version}" if self.version else self.name


class Installed(NamedTuple):
    name: str
    """The real package's name, which differs from the one asked for if it only provides that."""
    version: str
    held: bool


Inventory = Dict[str, Installed]


def manager_name() -> str | None:
    """`apt` or `dnf`. Where a host has both, its distribution decides."""
    present = [name for name, program in (("apt", "apt-get"), ("dnf", "dnf")) if shutil.which(program)]
    if len(present) > 1 and re.search(r"^ID(_LIKE)?=.*\b(rhel|fedora)\b", read_text("/etc/os-release") or "", re.M):
        return "dnf"
    return next(iter(present), None)


def commands(manager: str, patterns: Sequence[str]) -> list[list[str]]:
    """What to run to learn about the packages that match `patterns`: names, with `*` for any text."""
    if manager == "apt":
        # dpkg-query cannot select by what a package provides, and its whole list is too long to send.
        names = "|".join(re.sub(r"([.+()])", r"[\1]", pattern).replace("*", "[^[:space:]]*") for pattern in patterns)
        selection = f"[[:space:]]({names})[[:space:],]|[[:space:]]({names})$"
        return [["sh", "-c", 'dpkg-query -W -f "$1" | grep -E -e "$2"', "sh", _DPKG_FORMAT, selection]]
    how = "--all" if any("*" in pattern for pattern in patterns) else "--whatprovides"
    # dnf also takes a name with its version, as in kernel-devel-5.14.0-427.el9.x86_64, which nothing provides.
    labels = [pattern for pattern in patterns if re.search(r"-\d", pattern)]
    queries = [[how, *patterns], labels] if labels else [[how, *patterns]]
    return [*(["rpm", "--query", "--queryformat", _RPM_FORMAT, *query] for query in queries), ["cat", *_VERSION_LOCKS]]


def parse(outputs: Iterable[str], patterns: Sequence[str], partly: bool = False) -> Inventory:
    """Reads the output of `commands`. A package that dpkg has not finished with counts only with `partly`."""
    text = "\n".join(outputs)
    locked = set(map("".join, _LOCKED.findall(text)))
    states = "[iWtHUF][ R]" if partly else "[iWt] "
    real: Inventory = {}
    provided: Inventory = {}
    for selection, name, version, provides in re.findall(rf"^([a-z]){states}\t(\S+)\t(\S+)\t(.*)$", text, re.M):
        package = Installed(name, version, selection == "h" or name in locked)
        if any(fnmatchcase(name, pattern) for pattern in patterns):
            real[name] = package
        others = (entry.split()[0] for entry in provides.split(",") if entry.strip())
        provided.update((other, package) for other in others if other in patterns)
    return {**provided, **real}


def installed(patterns: Sequence[str], partly: bool = False) -> Inventory:
    manager = manager_name()
    if not (manager and patterns):
        return {}
    return parse((query(argv).output for argv in commands(manager, patterns)), patterns, partly)


def missing(packages: Iterable[Package], inventory: Mapping[str, Installed]) -> list[Package]:
    """Those that are not installed, or are at another version."""
    return [each for each in packages if each.name not in inventory or not each.accepts(inventory[each.name].version)]
