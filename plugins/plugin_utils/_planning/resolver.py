"""What a component tells the planner: the variable that declares it, and a resolver for each of its modules."""

from __future__ import annotations

import copy
import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, cast

from ...module_utils._base.errors import StackError
from ...module_utils._base.options import Args, Options
from ...module_utils._base.versions import satisfies
from ...module_utils._operations import bundle
from ...module_utils._operations.probe import Facts
from ...module_utils._runtime.call import Answer, Call
from .._config.catalog import Catalog
from .._config.declaration import Declaration
from .._packages import supplying
from .._transport.host import Host, Reply
from .context import Context
from .questions import Questions
from .steps import Step


class Needed(NamedTuple):
    """A prerequisite, as the variable `gpufleet_<component>` would declare it."""

    component: str
    value: object


class Resolver(ABC):
    """The controller's half of a module. Planning reads the catalog and facts, and touches neither host nor network."""

    module: ClassVar[str]
    options: ClassVar[Options]
    repeats: ClassVar[bool] = False
    """Whether it is added as a prerequisite even if its module is requested already."""

    def prerequisites(self, args: Args, declaration: Declaration) -> Iterable[Needed]:
        """What to put before this request, unless its module is requested already."""
        return ()

    def add_questions(self, args: Args, questions: Questions) -> None:  # noqa: B027
        """Adds to what the probe finds out."""

    @abstractmethod
    def resolve(self, args: Args, context: Context) -> Step:
        """Chooses versions and sources. Raises StackError if that cannot be done."""

    def preflight(self, step: Step, context: Context) -> Iterable[StackError]:
        """Every reason why the step would fail. Called only if it changes the host, and not for a removal."""
        return ()

    def pinned_version(self, args: Args, package: str) -> str:
        """The version at which these options install a Python package, for a preset's `constraints`."""
        return ""

    def locked_options(self, version: str) -> Args:
        """The options that ask for exactly this version."""
        return {"version": version}

    def accepts(self, args: Args, version: str) -> bool:
        """Whether a lock may hold these options to this version."""
        return args.get("version") in (None, "auto") or satisfies(version, args["version"])

    def pins(self, host: Host, step: Step) -> dict[str, str]:
        """For a saved plan: what each source that is named loosely, such as a branch, means now."""
        return {}

    def loose_ends(self, step: Step) -> Iterable[str]:
        """What a saved plan cannot hold still, besides files without a checksum."""
        return ()

    def listed_in(self, manifest: Path, args: Args, payload: Mapping[str, object]) -> Iterable[tuple[str, str]]:
        """For a bundle: the relative path and the hash of each file that the step takes from its manifest."""
        return ()

    def run(self, host: Host, step: Step, phase: str | None = None) -> Reply:
        """Calls the module. A resolver with work to do before or after that overrides it."""
        call: Call = {**step.call(), "phase": phase}
        if host.settings["bundle"]:
            call["bundled"] = _unpack_bundled(host, step)
        return host.work(self.module, step.args, call, lambda request: self.answer(host, step, request))

    def answer(self, host: Host, step: Step, request: Mapping[str, object]) -> Answer:
        """Fulfils a request that the module made with `session.ask_controller`, other than for an artifact."""
        if request["kind"] == "packages":
            return supply(host, step, request, None)
        raise StackError("internal-error", f"{self.module} asked the controller for {request['kind']}.")


def supply(host: Host, step: Step, request: Mapping[str, object], build: supplying.Builder | None) -> Answer:
    """Answers a request for the step's Python packages."""
    asked = cast(supplying.PackageRequest, request)
    if "build" in asked:  # An sdist among a build's own requirements is left to the host's pip.
        need, build = supplying.need_of_build(asked["build"], step.args, step.downloads.pip), None
    else:
        need = step.downloads.pip[asked.get("need", 0)]
    return supplying.answer(host, step.args, need, step.draft, asked, build)


def _unpack_bundled(host: Host, step: Step) -> dict[str, str]:
    if not step.bundled:
        return {}
    args = {name: step.args.get(name) for name in bundle.OPTIONS}
    call: Call = {"title": step.component, "artifacts": step.bundled, "phase": step.bundled}
    return host.work("stack_bundle", args, call)["bundled"]


@dataclass
class Request:
    """One module's options, as declared."""

    resolver: Resolver
    args: Args
    where: str
    """The variable or module that it came from, for messages."""
    role: str = ""


def copies(requests: Iterable[Request]) -> list[Request]:
    """For a plan that is only a trial, since resolvers fill in options."""
    return [dataclasses.replace(each, args=copy.deepcopy(each.args)) for each in requests]


StepsOf = Callable[[Sequence[Request]], list[Step]]


@dataclass(frozen=True)
class Component:
    """An inventory variable, `gpufleet_<name>`, and the role of the same name."""

    name: str
    order: int
    """Lower is installed earlier."""
    resolvers: Sequence[type[Resolver]]
    kind: type = dict
    """Of the variable: `dict` or `list`."""
    requests: Callable[[Any], Iterable[Request]] | None = None
    """Reads the variable. Without it, the variable holds the options of the first resolver."""
    linkable: Sequence[str] = ()
    """What it installs that wheels may link against. When one of those changes, they are built again."""
    compiles_for_gpus: bool = False
    """Whether its entries take `gpu_targets`, for which a host's own GPUs are the default."""
    compiled_entries: Callable[[Any], Iterable[Any]] = lambda value: value if isinstance(value, list) else [value]
    """Those entries of the variable."""
    parts: Callable[[Catalog], Iterable[str]] = lambda catalog: ()
    """What it installs under other names than its own, so that a rollback of the role covers those."""
    check: Callable[[Context], Iterable[StackError]] = lambda context: ()
    """Judges the whole plan, whether the component is declared or not."""
    look_up: Callable[[Sequence[Request], Facts, Host, StepsOf], None] | None = None
    """Asks a network what planning needs to know, and adds that to the facts. It runs once, after the probe."""
    builds: bool = False
    """Whether it may compile, so that its role first asks the fleet's builders."""
    role: str = ""
    """YAML that describes its role, with the keys of `gpufleet._specs.documentation.RoleText`."""
