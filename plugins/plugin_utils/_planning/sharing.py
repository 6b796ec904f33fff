"""Hosts may share a prefix only if they would put the same things into it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from ansible import constants

from ...module_utils._base.errors import StackError
from ...module_utils._base.files import read_json, sha256_data, write_text
from ...module_utils._base.redact import redact
from ...module_utils._operations.probe import Facts
from .planner import Planner

_GPUS = "their GPUs, which are the default gpu_targets"
_SETTING = "gpufleet_prefix"
_ABSENT_HOSTS_COMPARED = 8


Profile = dict[str, object]
"""All that decides what a host installs. None agrees with anything."""


def profile(planner: Planner, facts: Facts) -> Profile:
    declared = [(planner.components[name], value) for name, value in planner.declared().items()]
    builds = [entry for each, value in declared if each.compiles_for_gpus for entry in each.compiled_entries(value)]
    by_gpus = any(not (isinstance(each, Mapping) and each.get("gpu_targets")) for each in builds)
    gpus = sorted({gpu["arch"] for gpu in facts["gpus"] if gpu["arch"]})
    return {
        **_declared(planner),
        "the prefix's path": facts["prefix"]["path"],
        "their processor": facts["arch"],
        "their operating system": [facts["os"]["id"], facts["glibc"]],
        _GPUS: gpus if gpus and by_gpus else None,
    }


def of_this_run(facts: Facts) -> Sharers:
    """Ansible makes that folder for all of a run's processes, and removes it."""
    return Sharers(Path(constants.DEFAULT_LOCAL_TMP), facts)


class Sharers:
    """Who uses one prefix: a note for each host, under `folder` and each identity of the prefix."""

    def __init__(self, folder: Path, facts: Facts) -> None:
        self._folders = [folder / "prefixes" / identity for identity in facts["prefix"]["identities"]]

    def add(self, host: str, its_profile: Profile) -> None:
        note = json.dumps({"host": host, "profile": its_profile})
        for folder in self._folders:
            write_text(folder / f"{sha256_data(host)[:16]}.json", note, durable=False)

    def profiles(self) -> dict[str, Profile]:
        notes = (read_json(path, None) for folder in self._folders for path in sorted(folder.glob("*.json")))
        return {note["host"]: note["profile"] for note in notes if note}


def problems(
    host: str,
    in_this_run: Mapping[str, Profile],
    earlier: Mapping[str, Profile],
    planner_of: Callable[[str], Planner | None],
) -> Iterator[StackError]:
    """A host that is not in this run counts with what the inventory declares for it now, as long as it is in there."""
    own, others = in_this_run[host], dict(in_this_run)
    for name in [name for name in earlier if name not in in_this_run][:_ABSENT_HOSTS_COMPARED]:
        planner = planner_of(name)
        if planner and planner.declaration.settings["prefix"] == earlier[name][_SETTING]:
            others[name] = {**earlier[name], **_declared(planner)}
    for name, other in sorted(others.items()):
        compared = (what for what in own if what != _SETTING and None not in (own[what], other.get(what)))
        differing = [what for what in compared if own[what] != other[what]]
        if differing:
            prefix = own["the prefix's path"]
            message = f"{host} shares the prefix {prefix} with {name}, and they differ in {', '.join(differing)}."
            yield StackError("shared-prefix", message, "Declare one stack for both, or give each its gpufleet_prefix.")
            return


def _declared(planner: Planner) -> Profile:
    value_of = planner.declaration.value
    values = {f"gpufleet_{name}": sha256_data(redact(value_of(name)))[:16] for name in planner.components}
    return {**values, _SETTING: planner.declaration.settings["prefix"]}
