"""The base of every resolver whose module builds."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...module_utils._base.errors import StackError
from ...module_utils._base.files import sha256_data
from ...module_utils._base.prefix import host_path
from ...module_utils._base.redact import redact
from ...module_utils._base.versions import series
from ...module_utils._build import sources
from ...module_utils._build.products import Shelf
from ...module_utils._build.source_cache import read_pin
from ...module_utils._build.spec import Source, Spec
from ...module_utils._facts.platforms.languages import HIP
from ...module_utils._state.changes import Wanted
from ...module_utils._tools.cuda_layout import lacks_library
from .._components import packages, tools
from .._config.declaration import Declaration
from .._config.inputs import Problems
from .._planning import cuda_rules, platforms
from .._planning.context import Context
from .._planning.steps import GIB, Args, Questions, Request, Resolver, Step
from .._planning.torch import rules
from . import pins
from .description import Description, describe
from .exchange import Exchange

if TYPE_CHECKING:
    from .._transport.host import Host


@dataclass
class Build:
    """A described build, with what one host's plan knows of it."""

    spec: Spec
    gpus: list[str]
    """The architectures that stand in for `gpu_targets`."""
    moves: bool
    data: dict[str, Any]
    compiles: bool = True
    """False if the store seems to have it. Only the host can tell for sure, once its toolchain is installed."""
    compiles_here: bool = True

    @property
    def inputs(self) -> dict[str, Any]:
        """For a Wanted. None stands for what the host finds out, and then keeps."""
        spec, contents = self.spec, _contents(self.spec.source, self.moves)
        shape = {name: value for name, value in spec.shape().items() if name not in ("env", "cmake_args")}
        depends = [
            [_origin(each.source), _contents(each.source, self.moves and None), each.shape(), each.patches]
            for each in list(spec.family())[1:]
        ]
        digests = {
            "recipe": [shape, spec.uses, spec.against, spec.checks],
            "env": spec.env,
            "cmake_args": spec.cmake_args,
            "patches": spec.patches,
            "depends": depends,
        }
        moved = [each.pin for each in spec.sources()[1:] if each.kind == "git"]
        return {
            "source": _origin(spec.source),
            "contents": contents,
            "dependency_commits": moved if self.moves and moved else None,
            "gpu_targets": spec.gpu_targets,
            "gpus": None if spec.gpu_targets else self.gpus or None,
            "toolkit": redact(spec.toolkit_home or ""),
            **{name: sha256_data(redact(value))[:16] for name, value in digests.items()},
        }

    @property
    def fingerprint(self) -> str:
        """`inputs` as one word."""
        return sha256_data(self.inputs)[:16]


class BuildResolver(Resolver):
    _described: Description | None = None

    def recipe_of(self, args: Args) -> tuple[str, str | None] | None:
        """The name and the recipe of what `args` build, so that its tools and needs are known before the probe."""
        return None

    def prerequisites(self, args: Args, declaration: Declaration) -> Iterable[Request]:
        named, self._described = self.recipe_of(args), None
        if named and args["state"] == "present":
            with contextlib.suppress(StackError, Problems):  # `resolve` reports them.
                self._described = describe(declaration, args, *named)
        for recipe in self._described.recipes if self._described else ():
            yield from packages.needs(recipe.get("packages", ()))
            yield from tools.needs(recipe.get("tools", {}))

    def ask(self, args: Args, questions: Questions) -> None:
        for spec in self._described.spec.family() if self._described else ():
            questions.programs += [need["program"] for need in spec.needs if "program" in need]
            questions.paths += [need["file"] for need in spec.needs if "file" in need]
            questions.paths += [each["name"] for each in spec.patches if "text" not in each]
            if spec.source.on_host or spec.source.kind == "folder":
                questions.paths.append(spec.source.location)

    def describe(
        self, args: Args, context: Context, name: str, recipe: str | None, final_path: str | None = None
    ) -> Build:
        description = describe(context.declaration, args, name, recipe)
        if description.refusals:
            raise Problems(description.refusals)
        for warning in description.warnings:
            context.warn(warning)
        spec, store = description.spec, host_path(context.declaration.settings["store"])
        spec.final_path = final_path or ""
        # What has no link yet, or will not get it, as when an upgrade builds ahead of the switch.
        staged = [step.wanted.id for step in context.steps if step.wanted and _is_staged(step.wanted)]
        data: dict[str, Any] = {"artifacts": {}, "stored_sources": [], "staged": staged}
        data["gpus"] = context.facts["gpus"]  # With no driver, only the catalog knows their architectures.
        for each in spec.family():
            each.gpu_targets = args.get("gpu_targets") or []
            each.toolkit_home, each.jobs = args.get("cuda_home") or args.get("rocm_path"), each.jobs or spec.jobs
            pins.settle(each.source, args, context, store)
            if each.source.kind == "archive":
                artifact = context.locate(each.source.location, each.source.pin, each.source.on_host)
                data["artifacts"][sources.artifact_name(each)] = artifact
                each.source.pin = pins.of_archive(artifact)
            elif read_pin(store, each.source.id):
                data["stored_sources"].append(each.source.id)
        gpus = sorted({gpu["arch"] for gpu in context.facts["gpus"] if gpu["arch"]}) if spec.uses_platform else []
        build = Build(spec, gpus, args["update"], data)
        data["likeness"] = _likeness(build, args, context)
        stored = (product.provenance.get("likeness") for product in Shelf(store / "builds").products())
        build.compiles = data["likeness"] not in stored
        build.compiles_here = build.compiles and not (context.declaration.has_builders and spec.is_portable)
        return build

    def step(self, wanted: Wanted, build: Build) -> Step:
        step = Step(wanted, {**build.data, "build": dataclasses.asdict(build.spec)}, compiles=build.compiles)
        tree_bytes = int(GIB * sum(each.disk_gib for each in build.spec.family()))
        step.prefix_bytes = tree_bytes // 16
        step.work_bytes = tree_bytes if build.compiles_here else step.prefix_bytes
        step.data["compiles_here"] = build.compiles_here
        return step

    def preflight(self, step: Step, context: Context) -> Iterator[StackError]:
        if not (step.change and step.change.installs and "build" in step.data):
            return
        for spec in Spec.read(step.data["build"]).family():
            yield from _missing_sources(spec, context)
            yield from _missing_needs(spec, context, step.data["compiles_here"])
            yield from _wrong_platform(spec, step.request.args, context)
            yield from _unsupported_targets(spec, step.request.args, context)
            yield from rules.of_missing_torch(spec, step.request.args, context)
            yield from rules.of_extension(spec, step.request.args, context)
            rules.warn_of_missing_targets(spec, context)
            if step.data["compiles_here"]:
                yield from rules.of_python(spec, step.request.args, context)

    def run(self, host: Host, step: Step) -> dict[str, Any]:
        with Exchange(host, step).attending() as exchange:
            result = host.run(step)
            exchange.settle(result)
        return result

    def answer(self, host: Host, step: Step, request: Mapping[str, Any]) -> dict[str, Any]:
        return Exchange(host, step).answer(request)


def _is_staged(wanted: Wanted) -> bool:
    return wanted.in_store and wanted.present and not wanted.activate


def _likeness(build: Build, args: Args, context: Context) -> str:
    """Stands in for the key in a plan: what is declared, on a host of this kind."""
    facts, declared = context.facts, context.declaration.value
    python = (facts["interpreters"].get(args.get("python")) or {}).get("abi") or series(
        context.version_of("python") or ""
    )
    stack = [[name, context.version_of(name)] for name in build.spec.linked_components]
    toolkits = [platform.identity for platform in platforms.found(context) if not context.version_of("cuda")]
    host = [facts["arch"], facts["glibc"], python, stack, toolkits, redact(declared("pip"))]
    return sha256_data([build.spec.name, build.inputs, build.data["staged"], host])[:32]


def _origin(source: Source) -> str:
    """Where a folder on the controller lies makes no difference."""
    on_controller = source.kind in ("folder", "archive") and not source.on_host and "://" not in source.location
    return source.kind if on_controller else str(source)


def _contents(source: Source, moves: bool | None) -> str | None:
    """The pin, unless it is only what a name has meant so far."""
    return source.pin if source.kind in ("folder", "archive") or source.vouched or moves else None


def _missing_sources(spec: Spec, context: Context) -> Iterator[StackError]:
    source = spec.source
    if not source.on_host and os.path.isabs(source.location) and not os.path.exists(source.location):
        remedy = "Correct the path, or set remote_src: true if it is on the host."
        yield StackError("source-missing", f"The controller has no {source.location}.", remedy)
    for path in [source.location] * source.on_host + [each["name"] for each in spec.patches if "text" not in each]:
        if not context.facts["paths"].get(path, {"exists": True})["exists"]:
            yield StackError("source-missing", f"This host has no {path}.", "Correct the path, or drop remote_src.")


def _missing_needs(spec: Spec, context: Context, compiles_here: bool) -> Iterator[StackError]:
    """What the probe was not asked about is left to the build, which checks again."""
    for need in spec.needs:
        if "component" in need and not _has_component(need["component"], context):
            message = f"Building {spec.name} needs {need['component']}, which this stack lacks."
            yield StackError("component-missing", message, "Declare it in the inventory.")
        if "cuda_library" in need and _toolkit_lacks(need["cuda_library"], spec, context):
            yield lacks_library(spec.name, need["cuda_library"], "the stack's CUDA toolkit")
        lacking = _lacking(need, context)
        if lacking and "apt" in need and compiles_here:
            what = f"{lacking}, which {spec.name} needs"
            yield from context.need_package(what, need["apt"], need.get("dnf", need["apt"]))


def _lacking(need: Mapping[str, str], context: Context) -> str | None:
    program, file = need.get("program"), need.get("file")
    if program and not context.facts["programs"].get(program, True):
        brought = context.provides(f"program:{program}") or context.provides(f"pip:{program}")
        return None if brought or context.receipts(program) else program
    return file if file and not context.facts["paths"].get(file, {"exists": True})["exists"] else None


def _toolkit_lacks(library: str, spec: Spec, context: Context) -> bool:
    """Only a toolkit that is put together from components can be judged from here."""
    step = None if spec.toolkit_home else context.step("cuda")
    inputs = step.wanted.inputs if step and step.wanted and step.wanted.present else {}
    in_parts = inputs.get("method") in ("pip", "conda") or (inputs.get("method") == "redist" and inputs["components"])
    return bool(in_parts) and not any(library in name or name == "all" for name in inputs["components"])


def _has_component(name: str, context: Context) -> bool:
    if name in ("cuda", "rocm", "platform"):
        return _has_platform(context)
    return bool(context.version_of(name) or context.step(name))


def _has_platform(context: Context) -> bool:
    return bool(context.version_of("cuda") or platforms.found(context))


def _wrong_platform(spec: Spec, args: Args, context: Context) -> Iterator[StackError]:
    if not spec.uses_platform or (spec.toolkit_home and spec.toolkit_home not in context.facts["paths"]):
        return
    try:
        platform = platforms.of(args, context, spec.toolkit_home, spec.gpu_targets)
        if platform:
            platform.targets(spec.gpu_targets, ())
    except StackError as error:
        yield error
        return
    if spec.checks.get("device_code") and not (platform or spec.toolkit_home or _has_platform(context)):
        message = f"{spec.name} has GPU code, and this host has no toolkit to compile it."
        yield StackError("cuda-toolkit-not-found", message, "Declare gpufleet_cuda or gpufleet_platform.")


def _unsupported_targets(spec: Spec, args: Args, context: Context) -> Iterator[StackError]:
    platform = platforms.of_build(spec, args, context) if spec.checks.get("device_code") is not False else None
    release = cuda_rules.release_for(platform.version, context) if platform and platform.kind == "cuda" else None
    if not (platform and release and spec.kind == "wheel"):
        return
    has_hip = any(each.language is HIP for each in platforms.found(context))
    for target in (each for each in spec.gpu_targets if not (has_hip and each.startswith(HIP.target_prefix))):
        title, what = f"CUDA {platform.version}", f"the target of {spec.name}"
        yield from cuda_rules.cannot_compile(title, release, target, what, context)
