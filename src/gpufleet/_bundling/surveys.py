"""Asks each host of a fleet what its stack takes from the network."""

from __future__ import annotations

import contextlib
import json
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ansible_collections.gpufleet.stack.plugins.module_utils._base.files import remove
from ansible_collections.gpufleet.stack.plugins.module_utils._build.spec import Spec
from ansible_collections.gpufleet.stack.plugins.module_utils._runtime.artifacts import Artifact
from ansible_collections.gpufleet.stack.plugins.module_utils._runtime.session import Session
from ansible_collections.gpufleet.stack.plugins.plugin_utils._bundle.needs import Packages

from ..fleet import Fleet
from ..results import Result


@dataclass
class Step:
    component: str
    args: dict[str, Any]
    data: dict[str, Any]
    packages: list[Packages]

    @property
    def artifacts(self) -> dict[str, Artifact]:
        named = self.data.get("artifacts", {}).items()
        return {name: Artifact(*each) for name, each in named if each and name != "micromamba"}

    @property
    def build(self) -> Spec | None:
        return Spec.read(self.data["build"]) if "build" in self.data else None


@dataclass
class Survey:
    name: str
    system: dict[str, Any]
    settings: dict[str, Any]
    package_files: dict[str, str]
    pip: dict[str, str]
    """Where the host's own pip looks."""
    local: dict[str, str]
    """The controller's path for each name in the inventory."""
    steps: list[Step]

    def wanted(self, kind: str) -> list[tuple[Step, Packages]]:
        return [(step, each) for step in self.steps for each in step.packages if each.kind == kind]

    @contextlib.contextmanager
    def session(self, step: Step, progress: Callable[[str], None]) -> Iterator[Session]:
        """For doing a step's fetching on this machine, with its network settings, in the store."""
        store = self.settings["store"]
        # An empty prefix, so that a stack on this machine has no say.
        here = {"work_dir": store, "prefix": f"{store}/none", "environment_scripts": None, "environment_modules": None}
        session = Session("bundle", {**step.args, **here}, {"ca": self.settings["ca"], "data": step.data})
        session.progress = progress
        try:
            yield session
        finally:
            remove(session.temporary)


def take(fleet: Fleet, whole: bool) -> tuple[Result, list[Survey]]:
    with tempfile.TemporaryDirectory(prefix="gpufleet-") as folder:
        result = fleet.run("bundle", {"_gpufleet_surveys": folder, "_gpufleet_whole": whole}, planning=True)
        documents = [json.loads(path.read_text()) for path in Path(folder).glob("*.json")]
    return result, sorted((_read(document) for document in documents), key=lambda survey: survey.name)


def _read(document: dict[str, Any]) -> Survey:
    steps = {json.dumps(step, sort_keys=True): step for step in document["steps"]}.values()
    read = [Step(**{**step, "packages": [Packages(**each) for each in step["packages"]]}) for step in steps]
    return Survey(**{**document, "steps": read})
