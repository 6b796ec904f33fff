"""The planner's vocabulary: what is requested, the step that it becomes, and the resolver that makes it one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from ...module_utils._base.errors import StackError
from ...module_utils._base.options import Options
from ...module_utils._state.changes import Change, Wanted

if TYPE_CHECKING:
    from .._config.declaration import Declaration
    from .._transport.host import Host
    from .context import Context

Args = dict[str, Any]
GIB = 1 << 30


@dataclass
class Questions:
    """What the probe should find out besides its usual facts. Answers come under the same name in the facts."""

    paths: list[str] = field(default_factory=list)
    pythons: list[str] = field(default_factory=list)
    """Paths or versions; answered in `interpreters`."""
    compilers: list[str] = field(default_factory=list)
    programs: list[str] = field(default_factory=list)
    toolkits: list[str] = field(default_factory=list)
    environments: list[list[list[str] | None]] = field(default_factory=list)
    """Pairs of scripts and modules. The platforms that they bring come first in `platforms`."""
    commands: dict[str, list[str]] = field(default_factory=dict)
    """Quick commands that change nothing, by a name of your choice; answered with `status` and `output`."""


@dataclass
class Request:
    """One module's options, as declared."""

    resolver: Resolver
    args: Args
    where: str
    """The variable or module that it came from, for messages."""
    role: str = ""


@dataclass
class Step:
    """A request that has been resolved against the catalog and one host's facts."""

    wanted: Wanted | None
    data: dict[str, Any] = field(default_factory=dict)
    """Reaches the module as `session.data`. Files go in `artifacts`, by name."""
    prefix_bytes: int = 0
    work_bytes: int = 0
    download_bytes: int = 0
    compiles: bool = False
    provides: set[str] = field(default_factory=set)
    """What later steps may count on once this one has run, such as `package:git`."""
    foreseen: dict[str, Any] = field(default_factory=dict)
    """Return values for when the module does not run: in check mode, or with nothing to change."""
    name: str = "environment"
    """The component of a step that has no `wanted`, such as a tool that the host has already."""
    first: list[Step] = field(default_factory=list)
    """More steps of the same request, which come before this one."""
    request: Request = field(init=False)
    change: Change | None = None
    """Set by the planner, unless the resolver knows of a change that the receipts do not show."""

    @property
    def component(self) -> str:
        return self.wanted.component if self.wanted else self.name


class Resolver(ABC):
    """The controller's half of a module. Planning reads the catalog and facts, and touches neither host nor network."""

    module: ClassVar[str]
    options: ClassVar[Options]
    repeats: ClassVar[bool] = False
    """Whether it is added as a prerequisite even if its module is requested already."""

    def prerequisites(self, args: Args, declaration: Declaration) -> Iterable[Request]:
        """Requests to put before this one, unless their module is requested already."""
        return ()

    def ask(self, args: Args, questions: Questions) -> None:  # noqa: B027
        """Adds to what the probe finds out."""

    @abstractmethod
    def resolve(self, args: Args, context: Context) -> Step:
        """Settles versions and sources. Raises StackError if that cannot be done."""

    def preflight(self, step: Step, context: Context) -> Iterable[StackError]:
        """Every reason why the step would fail. Called only if it changes the host, and not for a removal."""
        return ()

    def run(self, host: Host, step: Step) -> dict[str, Any]:
        """Calls the module. A resolver with work to do before or after that overrides it."""
        return host.run(step)

    def answer(self, host: Host, step: Step, request: Mapping[str, Any]) -> dict[str, Any]:
        """Fulfils a request that the module made with `session.ask_controller`, other than for an artifact."""
        raise StackError("internal-error", f"{self.module} asked the controller for {request['kind']}.")


@dataclass(frozen=True)
class Component:
    """An inventory variable, `gpufleet_<name>`, and the role of the same name."""

    name: str
    order: int
    kind: type
    """`dict` or `list`."""
    requests: Callable[[Any], Iterable[Request]]


def wanted_from(args: Mapping[str, Any], component: str, version: str | None, **more: Any) -> Wanted:
    """A Wanted with the options that every installing module has. Give `id` for what is installed in place."""
    more.setdefault("in_store", "id" not in more)
    more.setdefault("id", f"{component}-{version}")
    present = args["state"] == "present"
    return Wanted(
        component=component, version=version, present=present, activate=args["activate"], force=args["force"], **more
    )


def removal(args: Mapping[str, Any], component: str, versions: Sequence[str]) -> Step:
    """Of all `versions`, so that a second run finds none. The first, which may be the active one, goes last."""
    last, *others = (Step(wanted_from(args, component, version)) for version in versions)
    last.first = others
    return last


def explicit_sha256(args: Mapping[str, Any]) -> str | None:
    return args["checksum"].removeprefix("sha256:") if args.get("checksum") else None
