"""Chooses the Python packages of a lock, each with the hash of its file."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from .._collection import (
    Chosen,
    HostSurvey,
    Lock,
    LockedPackage,
    PackageSet,
    PipNeed,
    Resolving,
    Sequential,
    StackError,
    Store,
    Survey,
    SurveyedStep,
    file_name,
    is_upgraded,
    located,
    name_of,
    peers,
    redact_text,
    series,
)
from .fetching import Fetching


@dataclass
class Entry:
    step: SurveyedStep
    need: PipNeed
    pip: Survey
    asked: list[str] = field(default_factory=list)
    """As it is declared."""


@dataclass
class PackageSets:
    old: Lock
    upgrade: Collection[str]
    fetching: Fetching
    scratch: Path

    def resolve(self, survey: HostSurvey, entries: Sequence[Entry]) -> PackageSet:
        """Of the entries that go into one environment."""
        first, asked = entries[0], [redact_text(text) for each in entries for text in each.asked]
        assert first.step.for_lock
        kind = (first.pip["python"], first.pip["machine"], first.pip["glibc"])
        store = Store(survey.settings["store"], survey.settings["ca"], self.fetching.progress)
        earlier = peers.nearest(self.old.package_sets(*kind), asked)
        is_dated = any(each.need.as_of for each in entries)  # The date goes before what other hosts have.
        staying = {} if is_dated else peers.recall(store.folder, *kind[:2], asked)
        staying |= {name: each["version"] for name, each in first.pip["installed"].items()}
        staying |= {name: each["version"] for name, each in earlier["packages"].items()} if earlier else {}
        staying = {name: version for name, version in staying.items() if not is_upgraded(name, self.upgrade)}
        *tries, last = _stand_ins(first.pip)
        for names in (*tries, last):
            try:
                chosen = self._choose(store, entries, staying, names, earlier)
                break
            except StackError as error:
                if names is last or error.id not in ("package-unavailable", "pip-conflict"):
                    raise
        return PackageSet(
            python=series(kind[0]),
            machine=kind[1],
            glibc=kind[2],
            declaration="" if first.step.for_lock["environment"] is None else first.step.for_lock["declaration"],
            asked=asked,
            packages=dict(sorted(chosen.items())),
        )

    def _choose(
        self,
        store: Store,
        entries: Sequence[Entry],
        staying: dict[str, str],
        installed: Collection[str],
        earlier: PackageSet | None,
    ) -> dict[str, LockedPackage]:
        sequence = Sequential()
        locked: dict[str, LockedPackage] = {}
        for entry in (each for each in entries if each.need.requirements):
            resolving = Resolving(store, entry.step.args, self.scratch)
            pip: Survey = {
                **entry.pip,
                "installed": {name: each for name, each in entry.pip["installed"].items() if name in installed},
            }
            resolution = sequence.resolve(resolving, replace(entry.need, preferred=staying, is_fixed=True), pip)
            if resolution["packages"] is None:
                error = (
                    StackError(**resolution["problem"])
                    if resolution["problem"]
                    else _unchecked(entry, resolution["unchecked"])
                )
                if not entry.step.build:
                    raise error
                self.fetching.warnings.append(f"What {entry.asked[0]} requires is not locked. {error.message}")
            self.fetching.warnings += resolution["warnings"]
            for name in resolution["left"]:
                self.fetching.warnings.append(
                    f"{name} is not locked, and neither is what it requires: only the hosts can read it."
                )
            for name in (
                each
                for each in resolution["packages"] or ()
                if each not in locked or locked[each]["version"] != sequence.chosen[each]["version"]
            ):
                locked[name] = _locked(sequence.chosen[name], resolving, pip)
        for name, before in earlier["packages"].items() if earlier else ():
            now = locked.get(name, {})
            if (
                now.get("file", "") == before.get("file")
                and now["sha256"] != before["sha256"]
                and not is_upgraded(name, self.upgrade)
            ):
                message = f"The index's {before['file']} no longer has the hash that the lock has for it."
                raise StackError(
                    "download-corrupt", message, f"Check the index. To accept it: gpufleet lock --upgrade {name}"
                )
        return locked


def _stand_ins(pip: Survey) -> Iterator[list[str]]:
    """Installed packages that no index has, such as a vendor's torch, count as they are. As few as will do."""
    pinned = {*pip["vendors"], *map(name_of, pip["pins"])}
    yield []
    yield [name for name, each in pip["installed"].items() if name in pinned or "+" in each["version"]]
    yield [name for name in pip["installed"] if name not in pip["built"]]


def _locked(chosen: Chosen, resolving: Resolving, pip: Survey) -> LockedPackage:
    if chosen["kind"] == "installed":
        return {"version": chosen["version"]}
    artifact = located(chosen, pip)
    artifact = artifact if artifact.place == "url" else artifact._replace(place="controller")
    sha256 = (
        artifact.sha256
        or resolving.store.obtain(artifact, resolving.args, resolving.environment(pip["settings"])).sha256
    )
    return {"version": chosen["version"], "file": file_name(chosen["url"]), "sha256": sha256}


def _unchecked(entry: Entry, why: str) -> StackError:
    message = f"{redact_text(', '.join(entry.asked))[:200]} cannot be locked. {why}"
    return StackError("network-failure", message, "Make the lock on a machine that reaches the indexes.")
