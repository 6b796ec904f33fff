"""Asks each host of a fleet what its stack takes from the network."""

from __future__ import annotations

import tempfile
from pathlib import Path

from .._collection import HostSurvey
from ..fleet import Fleet
from ..results import Result


def take(fleet: Fleet, whole: bool) -> tuple[Result, list[HostSurvey]]:
    with tempfile.TemporaryDirectory(prefix="gpufleet-") as folder:
        result = fleet.run("bundle", {"_gpufleet_surveys": folder, "_gpufleet_whole": whole}, planning=True)
        found = [HostSurvey.read(path) for path in Path(folder).glob("*.json")]
    return result, sorted(found, key=lambda survey: survey.name)
