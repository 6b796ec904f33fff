"""Every package that a target needs to be built and run, judged, and the order in which to build."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from .._collection import StackError, redact_text
from . import declared
from .judge import Judge, Status, Verdict
from .resolver import PARALLEL_REQUESTS, Pin, Unsatisfiable


@dataclass(eq=False)
class Package:
    name: str
    version: str | None
    verdict: Verdict
    needs: list[Package] = field(default_factory=list, repr=False)
    build_needs: list[Package] = field(default_factory=list, repr=False)

    @property
    def pin(self) -> str:
        return f"{self.name}=={self.version}" if self.version else self.name


class Graph:
    def __init__(self, judge: Judge, target: str, also: Sequence[str], progress: Callable[[str], None]) -> None:
        """`target` is a requirement or a source folder, and `also` has what it needs without declaring it."""
        self._judge, self._progress = judge, progress
        self._released: dict[tuple[str, Version], Package] = {}
        self._at_run_time: dict[str, Version] = {}
        extra = [str(_requirement(line)) for line in also]
        self.root = self._folder(Path(target).resolve(), extra) if Path(target).is_dir() else self._named(target, extra)
        examined: set[Package] = set()
        while pending := [each for each in self.in_order() if each not in examined]:
            examined.update(pending)
            for package in pending:
                self._add_build_needs(package)

    def in_order(self) -> list[Package]:
        """Every package, after all that it needs. In a cycle, what is needed to build comes first."""
        everything = _needs_first([self.root], lambda package: [*package.build_needs, *package.needs])
        return _needs_first(everything, lambda package: package.build_needs)

    def _named(self, target: str, extra: list[str]) -> Package:
        wanted = _requirement(target)
        wanted.marker = None
        asked = self._resolve([str(wanted), *extra], at_run_time=True)
        root = next(each for each in asked if each.name == canonicalize_name(wanted.name))
        root.needs += [each for each in asked if each is not root and each not in root.needs]
        return root

    def _folder(self, folder: Path, extra: list[str]) -> Package:
        source = declared.read(folder, rocm="ppu" not in self._judge.accelerators)
        markers = ("setup.py", "pyproject.toml", "CMakeLists.txt", "requirements", "requirements.txt")
        if not (source.run or source.build or any((folder / name).exists() for name in markers)):
            remedy = "Name the folder that has setup.py, pyproject.toml or requirements/."
            raise StackError("input-unknown", f"{folder} is not a package's source.", remedy)
        name = canonicalize_name(source.name or folder.name)
        root = Package(name, source.version, self._judge.of_folder(name, folder, source))
        root.needs = self._resolve([*source.run, *extra], at_run_time=True)
        return root

    def _add_build_needs(self, package: Package) -> None:
        requirements = package.verdict.build_requirements
        try:
            package.build_needs = self._resolve(requirements)
        except Unsatisfiable as error:
            package.verdict.notes.append(f"Its build requirements cannot be met. {error.message}")
        for needed in package.build_needs:
            used = str(self._at_run_time.get(needed.name, needed.version))
            if used != needed.version and needed.verdict.status != Status.USABLE:
                package.verdict.notes.append(f"It asks to be built with {needed.pin}, but would run with {used}.")

    def _resolve(self, requirements: Sequence[str], at_run_time: bool = False) -> list[Package]:
        """The packages that are asked for. A build takes the versions of run time where it can."""
        resolver = self._judge.resolver
        if requirements:
            self._progress(f"resolving {', '.join(requirements)}")
        try:
            files = resolver.resolve(requirements, self._at_run_time)
        except Unsatisfiable:
            if not self._at_run_time:
                raise
            files = resolver.resolve(requirements, self._fitting(requirements))
        if at_run_time:
            self._at_run_time = {pin.name: pin.version for pin in files}

        def package(pin: Pin) -> Package:
            self._progress(f"inspecting {files[pin].name}")
            return Package(pin.name, str(pin.version), self._judge.of_release(pin.name, pin.version, files[pin]))

        new = [pin for pin in files if (pin.name, pin.version) not in self._released]
        with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
            self._released.update(zip(((pin.name, pin.version) for pin in new), pool.map(package, new), strict=True))
        packages = {pin.name: self._released[pin.name, pin.version] for pin in files}
        for pin in files:
            for dependent in (packages[name] for name in pin.dependents - {pin.name}):
                if all(each.name != pin.name for each in dependent.needs):
                    dependent.needs.append(packages[pin.name])
        return [packages[pin.name] for pin in files if pin.asked_for]

    def _fitting(self, requirements: Sequence[str]) -> Mapping[str, Version]:
        """Those run-time versions that these requirements name and allow."""
        allowed = {str(canonicalize_name(each.name)): each.specifier for each in map(Requirement, requirements)}
        versions = self._at_run_time.items()
        return {name: version for name, version in versions if name in allowed and version in allowed[name]}


def _needs_first(packages: Sequence[Package], needs: Callable[[Package], Sequence[Package]]) -> list[Package]:
    ordered: list[Package] = []
    seen: set[Package] = set()

    def visit(package: Package) -> None:
        if package not in seen:
            seen.add(package)
            for needed in needs(package):
                visit(needed)
            ordered.append(package)

    for package in packages:
        visit(package)
    return ordered


def _requirement(text: str) -> Requirement:
    remedy = "Give a source folder, or a name with optional versions, such as lmdeploy==0.7.1."
    problem = StackError("input-unknown", f"{redact_text(text)} is neither a folder nor a requirement.", remedy)
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        raise problem from None
    if requirement.url or requirement.name.endswith((".whl", ".tar.gz", ".zip")):
        raise problem
    return requirement
