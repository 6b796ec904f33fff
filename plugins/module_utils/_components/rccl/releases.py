"""Which RCCL belongs to which ROCm, and which pairs cannot build."""

from __future__ import annotations

import re
from typing import Mapping, Sequence

from ..._base.errors import StackError
from ..._base.versions import fields, newest, satisfies, series
from ..._facts.platforms.description import FIRST_WITH_CLANG, Platform

VERSION_FILE = "makefiles/version.mk"
_FIRST_WITHOUT_HCC = (4, 0)


class Releases:
    def __init__(self, rows: Sequence[Mapping[str, str]]) -> None:
        """The rows of the catalog's rccl/releases.csv."""
        self._rows = sorted(rows, key=lambda row: fields(row["rocm"]))

    def rccl_of(self, rocm: str) -> str:
        return self._last("rocm", (*fields(rocm), 0))["rccl"]

    def rocm_of(self, rccl: str) -> str:
        """The first ROCm release that came with this RCCL, which may be named by its series."""
        exact = newest(row["rccl"] for row in self._rows if satisfies(row["rccl"], rccl))
        return self._last("rccl", fields(exact or rccl))["rocm"]

    def refusal(self, rccl: str, platform: Platform) -> StackError | None:
        made_for = self.rocm_of(rccl)
        for_hcc = fields(made_for) < FIRST_WITH_CLANG
        if platform.uses_hcc and not for_hcc:
            why = "is written for hip-clang, and that ROCm compiles with hcc. The build would fail at its last link"
        elif for_hcc and platform.kind == "rocm" and fields(platform.version) >= _FIRST_WITHOUT_HCC:
            why = "is written for hcc, which that ROCm no longer has"
        else:
            return None
        return StackError(
            "rocm-compiler-mismatch",
            f"RCCL {rccl}, from ROCm {series(made_for)} on, cannot be built with {platform}: it {why}.",
            f"Build the tag {tag_of(platform.version)}, which is the default, or load ROCm {series(made_for)}.",
        )

    def caution(self, rccl: str, platform: Platform) -> str | None:
        if platform.traits.own_collectives:
            return f"The {platform.traits.title} has an RCCL of its own. One that is built from source is experimental."
        made_for = self.rocm_of(rccl)
        if made_for == self.rocm_of(self.rccl_of(platform.version)):
            return None
        return (
            f"RCCL {rccl} came with ROCm {series(made_for)}, and is built with ROCm {platform.version}. Test it well."
        )

    def _last(self, column: str, limit: tuple[int, ...]) -> Mapping[str, str]:
        return next((row for row in reversed(self._rows) if fields(row[column]) <= limit), self._rows[0])


def tag_of(rocm: str) -> str:
    return "rocm-{}.{}.{}".format(*fields(rocm), 0, 0)


def require_version(found: str, asked: str | None) -> None:
    if asked and not satisfies(found, asked):
        raise StackError("wrong-version", f"This RCCL is {found}, and not {asked}.", "Correct version, or drop it.")


def stated_version(text: str) -> str | None:
    """Of a source's VERSION_FILE."""
    numbers = dict(re.findall(r"NCCL_(MAJOR|MINOR|PATCH)\s*:?=\s*(\d+)", text))
    return "{MAJOR}.{MINOR}.{PATCH}".format(**numbers) if len(numbers) == 3 else None


def version_from_code(code: int) -> str:
    """21304 is 2.13.4. Up to 2.8 the code has one digit less."""
    major, rest = divmod(code, 10000 if code >= 10000 else 1000)
    return f"{major}.{rest // 100}.{rest % 100}"
