"""What the fetchers of each kind of package have at hand."""

from __future__ import annotations

from collections.abc import Callable

from .._collection import Artifact, File, HostSurvey, Listed, Spec, Store, SurveyedStep
from .._porting.declared import Declared


class Fetching:
    def __init__(self, progress: Callable[[str], None]) -> None:
        self.progress = progress
        self.warnings: list[str] = []
        self._projects: dict[tuple[str, str], Declared] = {}
        self._listed: dict[tuple[str, ...], Listed] = {}

    def obtain(self, survey: HostSurvey, step: SurveyedStep, artifact: Artifact) -> File:
        return self._store(survey).obtain(artifact, step.args)

    def forget(self, survey: HostSurvey, address: str) -> None:
        self._store(survey).downloads.forget(address)

    def add_project(self, spec: Spec, project: Declared) -> None:
        self._projects[spec.name, spec.source.location] = project

    def add_listed(self, spec: Spec, listed: Listed) -> None:
        self._listed[(spec.name, spec.source.location, spec.version, *spec.requirement_files)] = listed

    def listed_by(self, spec: Spec) -> Listed:
        """What its `requirement_files` hold."""
        return self._listed.get((spec.name, spec.source.location, spec.version, *spec.requirement_files), Listed())

    def declared_by(self, spec: Spec) -> Declared | None:
        """None for a source that only the host has."""
        return self._projects.get((spec.name, spec.source.location))

    def _store(self, survey: HostSurvey) -> Store:
        return Store(survey.settings["store"], survey.settings["ca"], self.progress)
