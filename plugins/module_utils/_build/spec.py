"""A build as plain data: a recipe with the user's options laid over it. It is made on the controller."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, Iterator, Mapping, TypedDict

from .._base.files import sha256_data
from .._base.options import NO_DATE, Args
from .._base.redact import redact_text
from .checks import Checks

_PLATFORM_NAMES = {"platform", "cuda", "rocm"}
# Every other field of a Spec makes two builds differ. These do not, or reach the key by another way.
_NOT_SHAPING = (
    *("name", "source", "version_is_asked", "patches", "against", "uses", "linkable", "needs", "depends", "checks"),
    *("toolkit_home", "gpu_targets", "jobs", "memory_per_job_gib", "disk_gib"),
    *("known_version", "refuse", "default_as_of", "made_for"),
)
# Later fields count only where they are set, so that the keys of format 1 stay.
_FORMAT_1 = (
    *("kind", "version", "project", "requirements", "isolated", "env", "cmake_args", "steps", "wheel", "programs"),
    *("label", "repair", "final_path", "key_facts"),
)


class BuildStep(TypedDict, total=False):
    pep517: Args
    cmake: Args
    run: list[str]
    cwd: str
    if_exists: str
    env: dict[str, str]


class Declared(TypedDict, total=False):
    """An entry of `downloads`."""

    git: str
    ref: str
    submodules: bool
    src: str
    checksum: str
    unpack: bool
    upstream: str
    """The address that was declared first."""
    read_from: dict[str, str]
    only: list[str]
    skip: list[str]
    optional: bool
    machines: dict[str, str]
    to: str


class Origin(TypedDict):
    """Which download of which build, and what the source says of it."""

    build: str
    name: str
    values: dict[str, str]


class Refusal(TypedDict, total=False):
    matching: str
    source: str
    target: str
    gcc: str
    cuda: str
    python: str
    warn: bool
    message: str
    remedy: str


@dataclass
class Source:
    kind: str
    """`git`, `sdist`, `archive` or `folder`. A path on the host is a `folder` until the host has looked at it."""
    location: str
    on_host: bool = False
    ref: str = ""
    ref_from: list[dict[str, str]] = field(default_factory=list)
    """Files of the dependent's source, of which the first that exists names the ref."""
    pin: str | None = None
    """The commit, or the hash of the contents, once it is known."""
    vouched: bool = False
    """Whether the pin is a checksum that was declared."""
    submodules: bool = True
    submodule_rules: dict[str, list[str]] = field(default_factory=dict)
    """Patterns of those to `skip`, and of those that need their `history`."""
    lfs: bool = True
    python: str = ""
    """The version that an sdist's release has to support."""
    origin: Origin | None = None
    """If it is a download of a build."""

    def __str__(self) -> str:
        return redact_text(f"{self.location}@{self.ref}" if self.ref else self.location)

    @property
    def id(self) -> str:
        """Names what was asked for, whoever's credentials fetch it."""
        return sha256_data([self.kind, without_credentials(self.location), self.ref])[:32]

    @property
    def extent(self) -> list[object]:
        """How much of a repository is fetched."""
        return [self.submodules, self.lfs, *filter(None, [self.submodule_rules])]


@dataclass
class Spec:
    name: str
    kind: str
    """`wheel`, `native` (a folder), or `source` (nothing is built)."""
    source: Source
    version: str = ""
    version_is_asked: bool = False
    """Whether a wheel of another version is an error. A tag need not be the version that it builds."""
    known_version: str = ""
    """The one that the recipe was read for, which a ref may have told."""
    refuse: list[Refusal] = field(default_factory=list)
    project: list[str] = field(default_factory=lambda: ["."])
    patches: list[dict[str, str]] = field(default_factory=list)
    """Each has `name`, and `text` unless `name` is a path on the host."""
    requirements: list[str] = field(default_factory=list)
    requirement_files: list[str] = field(default_factory=list)
    as_of: str = ""
    default_as_of: str = ""
    """A preset's or a dependent's. It is not in the key, so a preset that gains a date has nothing rebuilt."""
    against: list[str] = field(default_factory=list)
    isolated: bool | None = None
    uses: list[str] | None = None
    linkable: list[str] = field(default_factory=list)
    """The libraries that a wheel may link against, unless `uses` says which of them it does."""
    needs: list[dict[str, str]] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    cmake_args: list[str] = field(default_factory=list)
    steps: list[BuildStep] = field(default_factory=list)
    depends: dict[str, Spec] = field(default_factory=dict)
    made_for: str = ""
    """The file in which a `source` names the one commit of its dependent that it fits."""
    downloads: dict[str, Declared] = field(default_factory=dict)
    locked_downloads: dict[str, str] = field(default_factory=dict)
    wheel: str = ""
    programs: list[str] = field(default_factory=list)
    checks: Checks = field(default_factory=Checks)
    label: str = ""
    repair: bool = False
    final_path: str = ""
    """Where a native build that cannot be moved will be installed."""
    key_facts: dict[str, str] = field(default_factory=dict)
    """Whatever else makes two builds differ."""
    toolkit_home: str | None = None
    gpu_targets: list[str] = field(default_factory=list)
    narrow_targets: bool = True
    """Whether nvcc compiles for the GPU targets alone, whatever the project tells it."""
    allow_prebuilt: bool = False
    jobs: int | None = None
    memory_per_job_gib: float = 2.0
    disk_gib: float = 0.5

    @classmethod
    def read(cls, data: Mapping[str, Any]) -> Spec:
        depends = {name: cls.read(each) for name, each in data["depends"].items()}
        return cls(**{**data, "source": Source(**data["source"]), "depends": depends})

    @property
    def linked_components(self) -> list[str]:
        if self.uses is not None:
            return self.uses
        return ["cuda", "rocm", *self.linkable] if self.kind == "wheel" else ["platform"]

    @property
    def day(self) -> str:
        """As of which its venv's requirements are resolved. Empty for the newest."""
        return "" if self.as_of == NO_DATE else self.as_of or self.default_as_of

    @property
    def uses_platform(self) -> bool:
        return bool(_PLATFORM_NAMES.intersection(self.linked_components))

    @property
    def libraries(self) -> list[str]:
        """The linked components other than the toolkit, which its own compiler identifies."""
        return [name for name in self.linked_components if name not in _PLATFORM_NAMES]

    @property
    def is_portable(self) -> bool:
        """Whether another host could build it: it needs no file that only its own host has."""
        patches = (patch for member in self.family() for patch in member.patches)
        return not any(source.on_host for source in self.sources()) and all("text" in patch for patch in patches)

    def shape(self) -> dict[str, object]:
        """What the recipe and the options contribute to the result. Speed and places do not."""
        defaults = vars(Spec("", "", self.source))
        shaping = {name: value for name, value in vars(self).items() if name not in _NOT_SHAPING}
        shape = {name: value for name, value in shaping.items() if name in _FORMAT_1 or value != defaults[name]}
        return {**shape, "kept": self.checks.get("keep")}

    def family(self) -> Iterator[Spec]:
        """This build and all that it depends on."""
        yield self
        for dependency in self.depends.values():
            yield from dependency.family()

    def sources(self) -> list[Source]:
        return [each.source for each in self.family()]

    def pins(self) -> dict[str, str]:
        """What the names of git sources and sdists turned out to mean."""
        return {each.id: each.pin for each in self.sources() if each.pin and each.kind in ("git", "sdist")}


def without_credentials(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)
