"""Add advice to a remedy, from a host's facts and from what the log said."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from string import Template
from typing import Any

_GIB = 2**30
_GIB_PER_CUDA_JOB = 8
_INSTALL_COMMANDS = {"apt": "apt-get install", "dnf": "dnf install"}


@dataclass(frozen=True)
class Advice:
    say: Template
    when: Mapping[str, re.Pattern[str]]

    def sentence(self, values: Mapping[str, str]) -> str | None:
        if not all(name in values and wanted.fullmatch(values[name]) for name, wanted in self.when.items()):
            return None
        try:
            return self.say.substitute(values)
        except KeyError:
            return None


def with_advice(remedy: str, advice: Iterable[Advice], facts: Mapping[str, Any], captured: Mapping[str, str]) -> str:
    known = {name: str(value) for name, value in _values(facts, captured).items() if value not in (None, "")}
    sentences = (item.sentence({**known, **captured}) for item in advice)
    return " ".join([remedy, *filter(None, sentences)])


def _values(facts: Mapping[str, Any], captured: Mapping[str, str]) -> dict[str, object]:
    system = facts.get("os") or {}
    compilers = facts.get("compilers") or {}
    memory = facts.get("memory") or {}
    available = memory.get("available") or memory.get("total")
    install = _INSTALL_COMMANDS.get(system.get("package_manager") or "")
    return {
        "os": system.get("id"),
        "package_manager": system.get("package_manager"),
        "install": install and (install if facts.get("root") else f"sudo {install}"),
        "glibc": facts.get("glibc"),
        "gcc": compilers.get("g++"),
        "accepted_compiler": _newest_compiler(compilers, captured.get("newest_gcc", "")),
        "driver": (facts.get("driver") or {}).get("version"),
        "gpu_archs": ", ".join(sorted({gpu["arch"] for gpu in facts.get("gpus") or [] if gpu.get("arch")})),
        "memory_gib": available and f"{available / _GIB:.1f}",
        "safe_jobs": available and _safe_jobs(available, facts.get("cpus")),
        "container": _yes_or_no(facts.get("container")),
        "root": _yes_or_no(facts.get("root")),
    }


def _newest_compiler(compilers: Mapping[str, str | None], highest_major: str) -> str | None:
    if not highest_major.isdecimal():
        return None
    majors = {name: (version or "").partition(".")[0] for name, version in compilers.items() if "g++" in name}
    accepted = {
        name: int(major)
        for name, major in majors.items()
        if "clang" not in name and major.isdecimal() and int(major) <= int(highest_major)
    }
    return max(accepted, key=accepted.__getitem__, default=None)


def _safe_jobs(memory: int, cpus: int | None) -> int:
    jobs = max(1, memory // (_GIB_PER_CUDA_JOB * _GIB))
    return min(jobs, cpus or jobs)


def _yes_or_no(value: bool | None) -> str | None:
    return None if value is None else "yes" if value else "no"


FACT_NAMES = frozenset(_values({}, {}))
