"""Holds a resolution to the releases of a day, as far as they fit.

uv's own `--exclude-newer` drops every file that has no upload time, and so all of a vendor's index. It also fails where
a requirement asks for something newer. Here a release is ruled out only if an index says that it came later, by a
constraint that is left out if nothing else will do.
"""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...module_utils._facts.distributions import name_of
from . import needs
from .release_files import Release, ReleaseFiles
from .tasks import Solution, Task

with contextlib.suppress(ImportError):  # ansible-core brings it, but not into its sanity test of imports.
    from packaging.version import Version

_NAMED = 6
_PINNED = re.compile(r"[^;@]*(==[^;*]*|@.*)")


class _Limit(NamedTuple):
    constraint: str
    sdists: list[str]
    """The versions that it allows after the last with a wheel."""


def hold(task: Task, solution: Solution, attempt: Callable[[Task], Solution | None], files: ReleaseFiles) -> Solution:
    """`solution` is the task's with no regard to the day. `attempt` gives None for a task that has none."""
    holding = _Holding(task, solution, attempt, files)
    judged: set[str] = set()
    while True:
        new = [name for name in holding.solution.chosen if name not in judged]
        judged.update(new)
        limits = {name: limit for name in new if (limit := holding.limit_of(name))}
        if not limits:
            break
        holding.add(limits)
    for name, each in holding.solution.chosen.items():
        each["as_of"] = "" if holding.is_late(name) else task.as_of
    return holding.solution._replace(warnings=[*holding.solution.warnings, *holding.warnings()])


@dataclass
class _Holding:
    task: Task
    solution: Solution
    attempt: Callable[[Task], Solution | None]
    files: ReleaseFiles

    def add(self, limits: Mapping[str, _Limit]) -> None:
        """As many of them as leave a solution."""
        task = replace(
            self.task,
            constraints=[*self.task.constraints, *(each.constraint for each in limits.values())],
            sdists={**self.task.sdists, **{name: each.sdists for name, each in limits.items() if each.sdists}},
        )
        solution = self.attempt(task) if any(map(self.is_late, limits)) else self.solution
        if solution:
            self.task, self.solution = task, solution
        elif len(limits) > 1:
            items = list(limits.items())
            self.add(dict(items[: len(items) // 2]))
            self.add(dict(items[len(items) // 2 :]))

    def limit_of(self, name: str) -> _Limit | None:
        if name in self._pinned():
            return None
        chosen, releases = self.solution.chosen[name], self.files.releases(name)
        late = self._late(name)
        allowed = {version: each for version, each in releases.items() if version not in late and each.is_usable}
        standing = self._standing(name)
        if not late or not (allowed or standing):
            return None
        # What is compiled is not built from an old sdist, where a later release has a wheel.
        is_compiled = chosen["kind"] == "wheel" and not chosen["url"].endswith("-any.whl")
        if is_compiled and not standing and not any(each.has_wheel for each in allowed.values()):
            return None
        newest = Version(max([*allowed, *standing]).base_version)
        # A constraint that named a preview as its bound would let previews in.
        bound = min(
            (each for each in late if Version(each.base_version) > newest and not each.is_prerelease), default=None
        )
        ruled_out = sorted(each for each in late if not bound or each < bound)
        clauses = [*(f"!={each}" for each in ruled_out), *([f"<{bound}"] if bound else [])]
        newest_first = sorted((each for each in allowed if not each.is_prerelease), reverse=True)
        sdists = itertools.takewhile(lambda version: not (is_compiled or allowed[version].has_wheel), newest_first)
        return _Limit(name + ",".join(clauses), list(map(str, sdists)))

    def is_late(self, name: str) -> bool:
        chosen = self.solution.chosen.get(name)
        return bool(chosen and _public(chosen["version"]) in self._late(name))

    def warnings(self) -> Iterator[str]:
        task, chosen = self.task, self.solution.chosen
        pinned, named = self._pinned(), set(map(name_of, needs.as_constraints(task.requirements)))
        free = [
            name
            for name, each in chosen.items()
            if name not in pinned and _public(each["version"]) not in self._standing(name)
        ]
        late = [f"{name} {chosen[name]['version']}" for name in free if self.is_late(name) and name not in named]
        unknown = [name for name in free if _is_undated(self.files.releases(name), chosen[name]["version"])]
        if late:
            yield (
                f"No release as of {task.as_of} fits and has a wheel for this Python, so these are newer: "
                f"{_some(late)}. If one breaks, pin its old version, which is then built, or use an older Python."
            )
        if unknown:
            yield (
                f"as_of {task.as_of} does not hold for {_some(unknown)}, since no index tells their upload times. "
                "Use an index that does, or a lock that was made with one."
            )

    def _late(self, name: str) -> set[Version]:
        releases = self.files.releases(name)
        return {version for version, each in releases.items() if each.day > self.task.as_of} - self._standing(name)

    def _standing(self, name: str) -> set[Version]:
        """What is installed or approved stays, whenever it came out."""
        installed = self.task.installed.get(name)
        return {_public(each) for each in (installed and installed["version"], self.task.standing.get(name)) if each}

    def _pinned(self) -> set[str]:
        """To one version or one address."""
        texts = (*self.task.requirements, *self.task.constraints, *self.task.overrides)
        return {name_of(text) for text in texts if _PINNED.fullmatch(text)}


def _public(version: str) -> Version:
    return Version(Version(version).public)


def _is_undated(releases: Mapping[Version, Release], version: str) -> bool:
    """And there was another to choose."""
    own = releases.get(_public(version))
    return bool(own and not own.day and len(releases) > 1)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED} more" if names[_NAMED:] else "")
