"""What a step would take from a network. Making a bundle, checking one, and listing addresses all start here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._base.redact import redact_text
from ...module_utils._base.versions import series
from ...module_utils._build.spec import Spec
from ...module_utils._runtime.artifacts import Artifact
from .._planning.steps import Step

Facts = Mapping[str, Any]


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
    options: dict[str, Any] = field(default_factory=dict)


@dataclass
class Needs:
    artifacts: dict[str, Artifact]
    build: Spec | None
    packages: list[Packages]


def of_step(step: Step, steps: Sequence[Step], facts: Facts) -> Needs:
    data = step.data
    if step.request.args.get("state") == "absent":
        return Needs({}, None, [])
    artifacts = {name: Artifact(*each) for name, each in data.get("artifacts", {}).items() if each}
    artifacts.pop("micromamba", None)  # It travels with the packages that it installs.
    build = Spec.read(data["build"]) if "build" in data else None
    packages = [*_system(step, facts), *_conda(step, facts), *_pip(step, build, steps, facts)]
    return Needs(artifacts, build, packages)


def _system(step: Step, facts: Facts) -> Iterator[Packages]:
    data, system = step.data, facts["os"]
    names = [*data.get("system_packages", ())]
    installed = [name for name in data.get("declared_packages", ()) if name not in names]
    if names or installed:
        # A bundle also gets those that this host has, so that it suits a host that is not set up yet.
        options = {"installed": installed, "repositories": list(_repositories(data)), "apt_pin": data.get("apt_pin")}
        yield Packages("system", f"{system['id']} {system['version']} on {facts['arch']}", names, names, options)


def _repositories(data: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Each with the name of the artifact that is its key."""
    if "repository" in data:
        yield {"repository": data["repository"], "key": "key"}
    for repository in data.get("repositories", ()):
        yield {"repository": repository, "key": f"{repository['name']}-key"}


def _conda(step: Step, facts: Facts) -> Iterator[Packages]:
    if "conda" in step.data:
        wanted, profile = step.data["conda"], f"glibc {facts['glibc']} on {facts['arch']}"
        yield Packages("conda", profile, [" ".join(wanted)], wanted, {"channels": step.request.args["channels"]})


def _pip(step: Step, build: Spec | None, steps: Sequence[Step], facts: Facts) -> Iterator[Packages]:
    data, args = step.data, step.request.args
    own = facts["pythons"][0]["version"]  # It fetches what is unpacked, and not installed.
    target = _target_python(step, steps, facts) or own

    def packages(python: str, wanted: Sequence[str], **options: Any) -> Packages:
        profile = f"Python {series(python)} with glibc {facts['glibc']} on {facts['arch']}"
        return Packages("pip", profile, list(map(redact_text, wanted)), list(wanted), {"python": python, **options})

    if data.get("pip"):
        python = target if "python" in args else own
        yield packages(python, data["pip"], dependencies=data.get("pip_dependencies", True))
    if data.get("requirements") and step.component == "pip":
        options = {name: args[name] for name in ("dependencies", "pre", "index_url", "extra_index_url")}
        yield packages(target, list(data["requirements"].values()), shared=True, **options)
    for python, name in ((own, "library_packages"), (target if data.get("bindings") else None, "bindings_packages")):
        if python and data.get(name):
            yield packages(python, data[name], dependencies=False, extra_index_url=data["extra_indexes"])
    for spec in build.family() if build else ():
        if spec.kind == "wheel" or spec.requirements:
            found = packages(target if spec.kind == "wheel" else own, spec.requirements, build=spec.name)
            found.covers.append(f"what {spec.name} {spec.version or spec.source.ref}".strip() + " builds and runs with")
            yield found


def _target_python(step: Step, steps: Sequence[Step], facts: Facts) -> str | None:
    named = facts["interpreters"].get(step.request.args.get("python"))
    planned = (each.wanted.version for each in steps if each.component == "python" and each.wanted)
    installed = facts["stack"]["receipts"].get("python", {}).get("version")
    return named["version"] if named else next(planned, None) or installed
