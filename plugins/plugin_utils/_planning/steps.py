"""A step: what one module is to do on one host, once its options are resolved."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, TypeVar, cast

from ...module_utils._base.options import INPUT, Args, Options
from ...module_utils._base.redact import redact
from ...module_utils._build.spec import Spec
from ...module_utils._facts.platforms.description import Platform
from ...module_utils._runtime.call import Artifact, Call, Draft
from ...module_utils._state.changes import staged_replacement
from ...module_utils._state.stack_state import State
from ...module_utils._state.wanted import Change, Inputs, Wanted
from ...module_utils._tools.packages.repository import RepositoryDict
from .._packages.needs import PipNeed

GIB = 1 << 30
_Payload = TypeVar("_Payload")


@dataclass
class Downloads:
    """What a step fetches. Preflight checks it, and a bundle holds it."""

    artifacts: dict[str, Artifact] = field(default_factory=dict)
    """Files, by the name under which the module obtains them."""
    manifest: str | None = None
    """The artifact that only lists more files, which `Resolver.listed_in` finds."""
    system_packages: list[str] = field(default_factory=list)
    declared_packages: list[str] = field(default_factory=list)
    """System packages that another host would need, though this one may have them."""
    repositories: dict[str, RepositoryDict] = field(default_factory=dict)
    """By the name of the artifact that is their key."""
    apt_pin: str | None = None
    conda_packages: list[str] = field(default_factory=list)
    pip: list[PipNeed] = field(default_factory=list)


@dataclass(eq=False)
class Step:
    wanted: Wanted | None
    payload: Mapping[str, object] = field(default_factory=dict)
    """What else the module needs to know. It reads that with `session.payload`."""
    downloads: Downloads = field(default_factory=Downloads)
    prefix_bytes: int = 0
    work_bytes: int = 0
    download_bytes: int = 0
    build: Spec | None = None
    compiles: bool = False
    compiles_here: bool = False
    """False if a builder does."""
    platform: Platform | None = None
    """The one that it installs or adopts."""
    provides: set[str] = field(default_factory=set)
    """What later steps may count on once this one has run, such as `package:git`."""
    predicted: dict[str, object] = field(default_factory=dict)
    """Return values for when the module does not run: in check mode, or with nothing to change."""
    version_is_guess: bool = False
    """Whether only the installation will tell its version, and thus its receipt's id."""
    postponed: bool = False
    """Whether its change cannot be staged, and so is left to a run that activates."""
    name: str = "environment"
    """The component of a step that has no `wanted`, such as a tool that the host has already."""
    first: list[Step] = field(default_factory=list)
    """More steps of the same request, which come before this one."""
    venv_receipts: list[str] = field(default_factory=list)
    """Those of its receipts that are in the stack's venv. They change in its draft."""
    change: Change | None = None
    """Set by the planner, unless the resolver knows of a change that the receipts do not show."""

    # The planner fills in the rest.
    module: str = ""
    args: Args = field(default_factory=dict)
    where: str = ""
    role: str = ""
    pip_constraints: list[str] = field(default_factory=list)
    draft: Draft | None = None
    is_drafted: bool = False
    """Whether an earlier run has made its change in the draft, so that only the switch is left."""
    ends_draft: bool = False
    """Whether the draft is proved and switched to after it."""
    bundled: dict[str, Artifact] = field(default_factory=dict)
    """In a run from a bundle, its archives of packages for `pip`, `conda` and `system`."""

    @property
    def component(self) -> str:
        return self.wanted.component if self.wanted else self.name

    @property
    def installs(self) -> bool:
        return bool(self.change and self.change.installs)

    @property
    def only_stages(self) -> bool:
        wanted = self.wanted
        if self.venv_receipts and self.change and not (wanted and wanted.in_store):
            return self.change.action != "repair" and not self.args["activate"]
        return bool(self.installs and wanted and (wanted.in_store or wanted.stageable) and not wanted.activate)

    def waits_beside(self, state: State) -> bool:
        """Whether it leaves a replacement staged, beside the installation of the same id that stays in use."""
        receipt = state["receipts"].get(self.wanted.id) if self.wanted else None
        if not (self.wanted and receipt and receipt["active"]) or self.wanted.activate:
            return False
        return bool(staged_replacement(self.wanted, state) or (self.change and self.change.action == "reinstall"))

    def payload_as(self, kind: type[_Payload]) -> _Payload:
        return cast(_Payload, self.payload)

    def add_payload(self, more: Mapping[str, object]) -> None:
        self.payload = {**self.payload, **more}

    def call(self) -> Call:
        call: Call = {
            "title": self.component,
            "wanted": vars(self.wanted) if self.wanted else None,
            "payload": {**self.payload, "build": asdict(self.build)} if self.build else self.payload,
            "artifacts": self.downloads.artifacts,
            "pip_constraints": self.pip_constraints,
        }
        if self.draft:
            call["draft"] = self.draft
        if self.downloads.system_packages:
            call["system_packages"] = self.downloads.system_packages
        if self.downloads.conda_packages:
            call["conda_packages"] = self.downloads.conda_packages
        return call


def wanted_from(args: Args, component: str, version: str | None, **more: Any) -> Wanted:
    """A Wanted with the options that every installing module has. Give `id` for what is installed in place."""
    more.setdefault("in_store", "id" not in more)
    more.setdefault("id", f"{component}-{version}")
    present = args["state"] == "present"
    return Wanted(
        component=component, version=version, present=present, activate=args["activate"], force=args["force"], **more
    )


def removal(args: Args, component: str, versions: Sequence[str]) -> Step:
    """Of all `versions`, so that a second run finds none. The first, which may be the active one, goes last."""
    last, *others = (Step(wanted_from(args, component, version)) for version in versions)
    last.first = others
    return last


def explicit_sha256(args: Args) -> str | None:
    return args["checksum"].removeprefix("sha256:") if args.get("checksum") else None


def option_inputs(options: Options, args: Args) -> Inputs:
    """The values of the options that are marked `INPUT`. One that is not set is empty, since None accepts anything."""
    marked = {name: spec for name, spec in options.items() if spec.get("context") == INPUT["context"]}
    return {name: redact(args[name] or ([] if spec.get("default") == [] else "")) for name, spec in marked.items()}
