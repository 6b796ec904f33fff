"""A host's Python packages, chosen here for its Python and processor, as a folder of wheels."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from .._collection import (
    HostSurvey,
    Packages,
    Session,
    StackError,
    SurveyedStep,
    addresses,
    environment,
    fields,
    name_of,
    pip,
    write_text,
)
from .._porting import declared
from .dated_packages import DatedPackages, note_limits
from .fetching import Fetching

# pip's --python-version and --platform choose files. Markers are still judged by what `platform` says.
_PIP_AS_HOST = """
import platform, runpy, sys
version, machine = sys.argv.pop(1), sys.argv.pop(1)
platform.python_version, platform.python_version_tuple = lambda: version, lambda: tuple(version.split("."))
platform.machine, platform.system = lambda: machine, lambda: "Linux"
runpy.run_module("pip", run_name="__main__", alter_sys=True)
"""
# What backends ask for only once they run.
_ASKED_LATER = {"scikit_build_core": ["cmake", "ninja"], "mesonpy": ["ninja", "patchelf"], "setuptools": ["wheel"]}
_OLDEST_GLIBC = 5
_SAVED = re.compile(r"^(?:Saved|\s*File was already downloaded) .*/([^/-]+)-([^/-]+)-[^/]*\.whl$", re.MULTILINE)


class _Group(NamedTuple):
    """Requirements that are installed together."""

    requirements: list[str]
    packages: Packages
    is_certain: bool
    """A source's are read, and not run."""
    shared: list[str] | None = None
    """For a build's venv, the packages that it takes from the environment."""


def read_project(folder: Path) -> declared.Declared:
    project = declared.read(folder)
    backend = declared.read_toml(folder / "pyproject.toml").get("build-system", {}).get("build-backend")
    project.build += _ASKED_LATER.get((backend or "setuptools").partition(".")[0], [])
    project.build += [] if backend else ["setuptools>=40.8.0"]
    return project


def fetch(fetching: Fetching, survey: HostSurvey, scratch: Path) -> dict[str, list[str]]:
    """Fills `scratch/packages`, and returns what that covers."""
    (scratch / "packages").mkdir()
    covers: dict[str, list[str]] = {}
    built = {spec.name for step in survey.steps if step.build for spec in step.build.family()}
    chosen: dict[str, dict[str, str]] = {}
    done: list[tuple[list[str], Packages]] = []
    for step, packages in survey.wanted("pip"):
        covers[packages.profile] = sorted({*covers.get(packages.profile, ()), *packages.covers})
        with survey.session(step, fetching.progress) as session:
            for group in _groups(fetching, step, packages):
                requirements = [
                    each for each in group.requirements if name_of(each) not in built or "build" not in packages.options
                ]
                if not requirements or (requirements, group.packages) in done:
                    continue
                done.append((requirements, group.packages))
                versions = chosen.setdefault(packages.profile, {})
                versions.update({**packages.options["versions"], **versions})
                if group.shared is not None and group.packages.options["as_of"]:
                    # A dated venv keeps to its own releases, and passes none of them on.
                    kept = (*group.shared, *packages.options["versions"])
                    versions = {name: version for name, version in versions.items() if name in kept}
                wheels = _Wheels(session, group.packages, survey, scratch, versions)
                fetching.warnings += (wheels.fetch if group.is_certain else wheels.fetch_what_exists)(requirements)
    return covers


def indexes(session: Session, packages: Packages) -> dict[str, str]:
    """The variables that say where pip looks for these packages, as far as the inventory does."""
    own = {
        name: url for name, url in environment({}, session.params, None, Path()).items() if name.endswith("INDEX_URL")
    }
    options = packages.options
    return own | pip.own_indexes(options["index_url"], options["extra_index_url"], session.params.get("mirrors"), own)


def _groups(fetching: Fetching, step: SurveyedStep, packages: Packages) -> Iterator[_Group]:
    build = step.build
    spec = (
        next((each for each in build.family() if each.name == packages.options.get("build")), None) if build else None
    )
    if not spec:
        yield _Group(packages.wanted, packages, True)
        return
    project, listed, options = fetching.declared_by(spec), fetching.listed_by(spec), packages.options.copy()
    options["extra_index_url"] = [*options["extra_index_url"], *listed.indexes]
    options["links"] = [*options["links"], *(addresses(url, step.args.get("mirrors"))[0] for url in listed.links)]
    options["constraints"], options["pre"] = [*options["constraints"], *listed.constraints], listed.pre
    venv, shared = replace(packages, options=options), ["torch", *spec.against]
    yield _Group(packages.wanted, venv, True, shared)
    more = [each for each in listed.requirements if name_of(each) not in spec.against]
    more += [*project.build, *(["auditwheel", "patchelf"] if spec.repair else [])] if project else []
    if more:
        yield _Group([*packages.wanted, *more], venv, False, shared)
    if project and step.args.get("install", True) and step.args.get("dependencies", True):
        running = replace(packages, options={**packages.options, "as_of": packages.options["runs_as_of"]})
        yield _Group([each for each in project.run if "extra ==" not in each], running, False)


class _Wheels:
    def __init__(
        self, session: Session, packages: Packages, survey: HostSurvey, scratch: Path, chosen: dict[str, str]
    ) -> None:
        """`chosen` has the versions so far, which later requirements keep to where they can: one torch is enough."""
        self._session, self._packages, self._system = session, packages, survey.system
        self._folder, self._made, self._chosen = scratch / "packages", scratch / "made", chosen
        self._made.mkdir(exist_ok=True)
        self._env = {**session.env, **packages.options["variables"], **indexes(session, packages), "PYTHONPATH": ""}
        self._env["PIP_FIND_LINKS"] = " ".join([self._env.get("PIP_FIND_LINKS", ""), *packages.options["links"]])
        self._day = packages.options["as_of"]
        self._dated = DatedPackages(survey, session, packages, self._env, scratch) if self._day else None

    def fetch(self, requirements: Sequence[str]) -> list[str]:
        """Returns warnings."""
        doing, tried = f"Fetching {', '.join(map(name_of, requirements))}", set()
        dated, warnings = self._dated.choose(requirements, self._chosen) if self._dated else ({}, [])
        versions = {name: each["version"] for name, each in dated.items()}
        for name in (name for name, each in dated.items() if each["kind"] == "sdist"):
            self._make_from_source(f"{name}=={versions[name]}")
        pins = versions or self._chosen
        while True:
            done = self._session.run(self._command(requirements, pins), doing, env=self._env, check=False)
            absent = pip.ABSENT.search(done.output)
            if not done.status:
                saved = {name_of(name): version for name, version in _SAVED.findall(done.output)}
                self._chosen.update({**saved, **self._chosen})
                if self._day:
                    note_limits(self._folder, self._day, saved)
                if versions and not pins:
                    warnings.append(f"{doing}: pip refuses the releases of {self._day}, so as_of does not hold.")
                return warnings
            if pins:
                pins = {}
            elif absent and absent[1] not in tried:
                tried.add(absent[1])
                self._make_from_source(absent[1])
            else:
                raise pip.error(doing, done)

    def fetch_what_exists(self, requirements: Sequence[str]) -> list[str]:
        """Returns a warning for each that is left out."""
        try:
            return self.fetch(requirements)
        except StackError as error:
            if error.id == "network-failure":
                raise
            if len(requirements) > 1:
                return [warning for each in requirements for warning in self.fetch_what_exists([each])]
            return [f"{self._packages.options['build']} may need {requirements[0]}, which is left out. {error.message}"]

    def _command(self, requirements: Sequence[str], versions: Mapping[str, str]) -> list[str]:
        options, arch = self._packages.options, self._system["arch"]
        version = ".".join(map(str, (*fields(options["python"]), 99)[:3]))
        newest = fields(self._system["glibc"] or "2.17")[1]
        tags = [f"manylinux_2_{minor}" for minor in range(newest, _OLDEST_GLIBC - 1, -1)] + ["manylinux2014", "linux"]
        arguments = ["download", "--only-binary=:all:", f"--python-version={version}", "--implementation=cp"]
        arguments += [f"--platform={tag}_{arch}" for tag in tags]
        arguments += [f"--dest={self._folder}", f"--find-links={self._made}", *self._flags()]
        pins = [*options["constraints"], *(f"{name}=={its}" for name, its in versions.items())]
        for option, lines in (("constraint", pins), ("requirement", requirements)):  # In files, for their passwords.
            write_text(self._session.temporary / f"{option}s.txt", "\n".join(lines), 0o600, durable=False)
            arguments.append(f"--{option}={self._session.temporary / f'{option}s.txt'}")
        return [sys.executable, "-c", _PIP_AS_HOST, version, arch, *arguments]

    def _flags(self) -> list[str]:
        options = self._packages.options
        return [
            *(["--pre"] if options.get("pre") else []),
            *([] if options.get("dependencies", True) else ["--no-deps"]),
        ]

    def _make_from_source(self, requirement: str) -> None:
        """A package with no wheel is built here, which is right only if it has nothing to compile."""
        before = set(self._made.iterdir())
        arguments = ["wheel", "--no-deps", f"--wheel-dir={self._made}", *self._flags(), requirement]
        pip.run(self._session, sys.executable, arguments, f"Making a wheel of {requirement}", self._env)
        for wheel in set(self._made.iterdir()) - before:
            if re.search(r"-linux_\w+\.whl$", wheel.name):
                wheel.unlink()
                message = f"{requirement} has no wheel for {self._packages.profile}, and has to be compiled."
                raise StackError("package-unavailable", message, "Declare it in gpufleet_wheels, with sdist.")
