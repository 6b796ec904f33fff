"""Reads from a ledger's history what a rollback has to take back."""

from __future__ import annotations

from typing import Collection, NamedTuple, Sequence

from ..._base.errors import StackError
from ..._state.ledger import Switch


class Reversal(NamedTuple):
    """All that some runs did to one component."""

    entries: list[Switch]

    @property
    def component(self) -> str:
        return self.entries[0]["component"]

    @property
    def id(self) -> str:
        return self.entries[-1]["id"]

    @property
    def in_store(self) -> bool:
        return _in_store(self.entries[-1])

    @property
    def now(self) -> str | None:
        return self.entries[-1]["to"]

    @property
    def earlier(self) -> str | None:
        return self.entries[0]["from"]

    @property
    def has_restore_point(self) -> bool:
        return any("restore" in entry for entry in self.entries)

    @property
    def replaced(self) -> dict[str, str]:
        """For each version that was installed anew, the store folder that it had before, by receipt id."""
        return {entry["id"]: entry["replaced"] for entry in reversed(self.entries) if "replaced" in entry}


def last_run(history: Sequence[Switch], components: Collection[str], this_run: str) -> str | None:
    """The latest run that still stands. One that `this_run` took back counts, since hosts may share the prefix."""
    runs = [entry["run"] for entry in _changes(history, components) if entry.get("undone_by") in (None, this_run)]
    return runs[-1] if runs else None


def reversals(history: Sequence[Switch], components: Collection[str], runs: Collection[str]) -> list[Reversal]:
    """In the order in which the components were changed."""
    found: dict[str, list[Switch]] = {}
    for entry in _changes(history, components):
        if entry.get("undone_by"):
            continue
        if entry["run"] in runs:
            found.setdefault(_subject(entry), []).append(entry)
        elif _subject(entry) in found:
            message = f"{entry['component']} was changed again at {entry['time']}, by the run {entry['run']}."
            raise StackError("changed-since", message, "Roll that run back first.")
    return [Reversal(entries) for entries in found.values()]


def is_first(history: Sequence[Switch], run: str) -> bool:
    """Whether the prefix had nothing before this run."""
    standing = [entry for entry in _changes(history, ()) if not entry.get("undone_by")]
    return bool(standing) and standing[0]["run"] == run and not standing[0]["from"]


def _changes(history: Sequence[Switch], components: Collection[str]) -> list[Switch]:
    return [entry for entry in history if "undoes" not in entry and _is_named(entry["component"], components)]


def _is_named(component: str, names: Collection[str]) -> bool:
    """`wheel:pycuda` also answers to `pycuda`, and to `wheels`."""
    kind, _unused, own = component.partition(":")
    spellings = {component, own, f"{kind}s"} if own else {component}
    return not names or not set(map(_plain, spellings)).isdisjoint(map(_plain, names))


def _plain(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def _subject(entry: Switch) -> str:
    """Versions in the store have an id each. What is installed in place has one id, for each Python that it is in."""
    return entry["component"] if _in_store(entry) else entry["id"]


def _in_store(entry: Switch) -> bool:
    return "replaced" in entry or entry["id"] in (
        f"{entry['component']}-{entry['to']}",
        f"{entry['component']}-{entry['from']}",
    )
