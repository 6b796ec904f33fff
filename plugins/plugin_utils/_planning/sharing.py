"""Hosts may share a prefix only if they would put the same things into it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ansible import constants

from ...module_utils._base.errors import StackError
from ...module_utils._base.files import read_json, sha256_data, write_text
from ...module_utils._base.redact import redact
from .._config.declaration import Declaration, components

_GPUS = "their GPUs, which are the default gpu_targets"
_SETTING = "gpufleet_prefix"
_ABSENT_HOSTS_COMPARED = 8


def profile(declaration: Declaration, facts: Mapping[str, Any]) -> dict[str, Any]:
    """All that decides what a host installs. None agrees with anything."""
    wheels = declaration.value("wheels") or ()
    builds = [*wheels, declaration.value("rccl")] if isinstance(wheels, list | tuple) else []
    by_gpus = any(each is not None and not (isinstance(each, Mapping) and each.get("gpu_targets")) for each in builds)
    gpus = sorted({gpu["arch"] for gpu in facts["gpus"] if gpu["arch"]})
    return {
        **_declared(declaration),
        "the prefix's path": facts["prefix"]["path"],
        "their processor": facts["arch"],
        "their operating system": [facts["os"]["id"], facts["glibc"]],
        _GPUS: gpus if gpus and by_gpus else None,
    }


def of_this_run(facts: Mapping[str, Any]) -> Sharers:
    """Ansible makes that folder for all of a run's processes, and removes it."""
    return Sharers(Path(constants.DEFAULT_LOCAL_TMP), facts)


class Sharers:
    """Who uses one prefix: a note for each host, under `folder`."""

    def __init__(self, folder: Path, facts: Mapping[str, Any]) -> None:
        self._folder = folder / "prefixes" / facts["prefix"]["identity"]

    def add(self, host: str, its_profile: Mapping[str, Any]) -> None:
        note = json.dumps({"host": host, "profile": its_profile})
        write_text(self._folder / f"{sha256_data(host)[:16]}.json", note, durable=False)

    def profiles(self) -> dict[str, dict[str, Any]]:
        notes = (read_json(path, None) for path in sorted(self._folder.glob("*.json")))
        return {note["host"]: note["profile"] for note in notes if note}


def problems(
    host: str,
    in_this_run: Mapping[str, Mapping[str, Any]],
    earlier: Mapping[str, Mapping[str, Any]],
    declaration_of: Callable[[str], Declaration | None],
) -> Iterator[StackError]:
    """A host that is not in this run counts with what the inventory declares for it now, as long as it is in there."""
    own, others = in_this_run[host], dict(in_this_run)
    for name in [name for name in earlier if name not in in_this_run][:_ABSENT_HOSTS_COMPARED]:
        declaration = declaration_of(name)
        if declaration and declaration.settings["prefix"] == earlier[name][_SETTING]:
            others[name] = {**earlier[name], **_declared(declaration)}
    for name, other in sorted(others.items()):
        compared = (what for what in own if what != _SETTING and None not in (own[what], other.get(what)))
        differing = [what for what in compared if own[what] != other[what]]
        if differing:
            prefix = own["the prefix's path"]
            message = f"{host} shares the prefix {prefix} with {name}, and they differ in {', '.join(differing)}."
            yield StackError("shared-prefix", message, "Declare one stack for both, or give each its gpufleet_prefix.")
            return


def _declared(declaration: Declaration) -> dict[str, Any]:
    values = {f"gpufleet_{name}": sha256_data(redact(declaration.value(name)))[:16] for name in components()}
    return {**values, _SETTING: declaration.settings["prefix"]}
