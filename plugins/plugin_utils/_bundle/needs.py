"""The packages that a step would fetch. Making a bundle, checking one, and listing addresses all start here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypedDict

from ...module_utils._base.redact import redact_text
from ...module_utils._base.versions import series
from ...module_utils._operations.probe import Facts
from ...module_utils._runtime.call import Artifact
from ...module_utils._tools.packages.repository import RepositoryDict
from .._packages.needs import PipNeed
from .._planning.steps import Step


class PackageOptions(TypedDict, total=False):
    installed: list[str]
    """System packages that this host has. A bundle gets them too, so that it suits one that is not set up yet."""
    repositories: dict[str, RepositoryDict]
    apt_pin: str | None
    channels: list[str]
    python: str
    dependencies: bool
    pre: bool
    as_of: str
    """Of a build, for its venv."""
    runs_as_of: str
    """For what its wheel requires."""
    index_url: str | None
    extra_index_url: list[str]
    variables: dict[str, str]
    links: list[str]
    constraints: list[str]
    versions: dict[str, str]
    """Those that the host has, or that its plan chose."""
    build: str
    """The build that they are for."""


@dataclass
class Packages:
    """What one package manager is asked for, in one go."""

    kind: str
    """`pip`, `conda` or `system`."""
    profile: str
    """The hosts that the same packages suit."""
    covers: list[str]
    """The names under which a bundle lists them."""
    wanted: list[str]
    options: PackageOptions


def packages_of(step: Step, steps: Sequence[Step], facts: Facts) -> list[Packages]:
    if step.args.get("state") == "absent":
        return []
    return [*_system(step, facts), *_conda(step, facts), *_pip(step, steps, facts)]


def artifacts_of(step: Step) -> dict[str, Artifact]:
    """micromamba travels with the packages that it installs."""
    return {name: each for name, each in step.downloads.artifacts.items() if name != "micromamba"}


def _system(step: Step, facts: Facts) -> Iterator[Packages]:
    downloads, system = step.downloads, facts["os"]
    names = downloads.system_packages
    installed = [name for name in downloads.declared_packages if name not in names]
    if names or installed:
        options = PackageOptions(installed=installed, repositories=downloads.repositories, apt_pin=downloads.apt_pin)
        yield Packages("system", f"{system['id']} {system['version']} on {facts['arch']}", names, names, options)


def _conda(step: Step, facts: Facts) -> Iterator[Packages]:
    wanted, profile = step.downloads.conda_packages, f"glibc {facts['glibc']} on {facts['arch']}"
    if wanted:
        yield Packages("conda", profile, [" ".join(wanted)], wanted, {"channels": step.args["channels"]})


def _pip(step: Step, steps: Sequence[Step], facts: Facts) -> Iterator[Packages]:
    own = facts["pythons"][0]["version"]  # It fetches what is unpacked, and not installed.
    target = target_python(step, steps, facts) or own

    def packages(need: PipNeed) -> Packages:
        python = target if need.for_target else own
        profile = f"Python {series(python)} with glibc {facts['glibc']} on {facts['arch']}"
        options = PackageOptions(python=python, dependencies=need.dependencies, pre=need.pre, as_of=need.as_of)
        options["index_url"], options["extra_index_url"] = (
            need.index_url,
            [*need.extra_index_url, *need.project_indexes],
        )
        options["variables"], options["links"] = need.variables, [*need.links, *need.files]
        options["constraints"], options["versions"] = [*need.constraints, *step.pip_constraints], need.preferred
        return Packages("pip", profile, list(map(redact_text, need.requirements)), need.requirements, options)

    yield from (packages(need) for need in step.downloads.pip if need.requirements)
    for spec in step.build.family() if step.build else ():
        if spec.kind == "wheel" or spec.requirements or spec.requirement_files:
            found = packages(PipNeed(spec.requirements, for_target=spec.kind == "wheel", as_of=spec.day))
            found.options["runs_as_of"] = "".join(need.as_of for need in step.downloads.pip[:1])
            found.options["versions"] = dict(
                each.split("==") for need in step.downloads.pip for each in need.constraints
            )
            found.options["build"] = spec.name
            found.covers.append(f"what {spec.name} {spec.version or spec.source.ref}".strip() + " builds and runs with")
            yield found


def target_python(step: Step, steps: Sequence[Step], facts: Facts) -> str | None:
    named = facts["interpreters"].get(step.args.get("python") or "")
    if named:
        return named["version"]
    planned = next((each.wanted.version for each in steps if each.component == "python" and each.wanted), None)
    installed = facts["stack"]["receipts"].get("python")
    return planned or (installed["version"] if installed else None)
