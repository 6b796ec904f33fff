"""The base of every resolver whose module builds."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from ...module_utils._base.errors import StackError
from ...module_utils._base.files import sha256_data
from ...module_utils._base.options import Args
from ...module_utils._base.prefix import host_path
from ...module_utils._base.redact import redact
from ...module_utils._base.versions import series
from ...module_utils._build import sources
from ...module_utils._build.messages import BuildPayload
from ...module_utils._build.products import BuildCache
from ...module_utils._build.source_cache import read_pin
from ...module_utils._build.spec import Source, Spec
from ...module_utils._runtime.call import Answer, Artifact
from ...module_utils._state.changes import active_receipt
from ...module_utils._state.wanted import Inputs, Wanted
from .._config.declaration import Declaration
from .._config.inputs import Problems
from .._planning import platforms
from .._planning.context import Context
from .._planning.questions import Questions
from .._planning.resolver import Needed, Resolver, supply
from .._planning.steps import GIB, Downloads, Step
from .._transport.host import Host, Reply
from . import build_rules, pins, refusals, sdist_wheels
from .description import Description, describe
from .exchange import Exchange


@dataclass
class Build:
    """A described build, with what one host's plan knows of it."""

    spec: Spec
    gpus: list[str]
    """The architectures that stand in for `gpu_targets`."""
    moves: bool
    payload: BuildPayload
    artifacts: dict[str, Artifact]
    compiles: bool = True
    """False if the store seems to have it. Only the host can tell for sure, once its toolchain is installed."""
    compiles_here: bool = True

    @property
    def inputs(self) -> Inputs:
        """For a Wanted. None stands for what the host finds out, and then keeps."""
        spec, contents = self.spec, _contents(self.spec.source, self.moves)
        shape = {name: value for name, value in spec.shape().items() if name not in ("env", "cmake_args")}
        depends = [
            [_origin(each.source), _contents(each.source, self.moves and None), each.shape(), each.patches]
            for each in list(spec.family())[1:]
        ]
        digests = {
            "recipe": [shape, spec.uses, spec.against, spec.checks, *filter(None, [spec.source.submodule_rules])],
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


class BuildResolver(Resolver):
    reads_version = False
    """Whether the host reads the version from the source, and checks it before it compiles."""
    _described: Description | None = None

    def recipe_of(self, args: Args) -> tuple[str, str | None] | None:
        """The name and the recipe of what `args` build, so that its tools and needs are known before the probe."""
        return None

    def prerequisites(self, args: Args, declaration: Declaration) -> Iterable[Needed]:
        named, self._described = self.recipe_of(args), None
        if named and args["state"] == "present":
            with contextlib.suppress(StackError, Problems):  # `resolve` reports them.
                self._described = describe(declaration, args, *named)
        for recipe in self._described.recipes if self._described else ():
            yield Needed("packages", recipe.get("packages", ()))
            yield Needed("tools", recipe.get("tools", {}))

    def add_questions(self, args: Args, questions: Questions) -> None:
        for spec in self._described.spec.family() if self._described else ():
            questions.programs += [need["program"] for need in spec.needs if "program" in need]
            questions.paths += [need["file"] for need in spec.needs if "file" in need]
            questions.paths += [each["name"] for each in spec.patches if "text" not in each]
            questions.compilers += [refusals.compiler_of(spec)] if spec.refuse and "CXX" in spec.env else []
            if spec.source.on_host or spec.source.kind == "folder":
                questions.paths.append(spec.source.location)

    def describe(
        self, args: Args, context: Context, name: str, recipe: str | None, final_path: str | None = None
    ) -> Build:
        description = describe(context.declaration, args, name, recipe)
        if description.refusals:
            raise Problems(description.refusals)
        for warning in (*description.warnings, *([] if self.reads_version else description.guesses)):
            context.warn(warning)
        spec, store = description.spec, host_path(context.declaration.settings["store"])
        spec.final_path = final_path or ""
        staged = [step for step in context.steps if _is_staged(step, context)]
        payload: BuildPayload = {
            "staged": [step.wanted.id for step in staged if step.wanted],
            "replacements": [step.wanted.id for step in staged if step.wanted and step.waits_beside(context.state)],
            "stored_sources": [],
            "gpus": context.facts["gpus"],
        }
        artifacts = {}
        for each in spec.family():
            each.gpu_targets, each.linkable = args.get("gpu_targets") or [], list(context.linkable)
            each.toolkit_home, each.jobs = args.get("cuda_home") or args.get("rocm_path"), each.jobs or spec.jobs
            each.source.python = _python_version(args, context) if each.source.kind == "sdist" else ""
            if not (args["state"] == "present" and pins.hold_to_lock(each.source, context)):
                pins.fill_in(each.source, args, context, store)
            pins.of_downloads(each, context)
            if each.source.kind == "archive":
                artifact = context.locate(each.source.location, each.source.pin, each.source.on_host)
                artifacts[sources.artifact_name(each)] = artifact
                each.source.pin = pins.of_archive(artifact)
            elif read_pin(store, each.source.id):
                payload["stored_sources"].append(each.source.id)
        gpus = sorted({gpu["arch"] for gpu in context.facts["gpus"] if gpu["arch"]}) if spec.uses_platform else []
        build = Build(spec, gpus, args["update"], payload, artifacts)
        payload["estimated_key"] = _estimated_key(build, args, context)
        stored = (product.provenance.get("likeness") for product in BuildCache(store / "builds").products())
        build.compiles = payload["estimated_key"] not in stored
        build.compiles_here = build.compiles and not (context.declaration.has_builders and spec.is_portable)
        return build

    def step(self, wanted: Wanted, build: Build) -> Step:
        step = Step(wanted, build.payload, Downloads(build.artifacts), build=build.spec)
        step.compiles, step.compiles_here = build.compiles, build.compiles_here
        tree_bytes = int(GIB * sum(each.disk_gib for each in build.spec.family()))
        step.prefix_bytes = tree_bytes // 16
        step.work_bytes = tree_bytes if build.compiles_here else step.prefix_bytes
        return step

    def preflight(self, step: Step, context: Context) -> Iterator[StackError]:
        for spec in step.build.family() if step.build and step.installs else ():
            yield from build_rules.problems(spec, step, context)
            yield from refusals.of_host(spec, step, context, _python_version(step.args, context))

    def pins(self, host: Host, step: Step) -> dict[str, str]:
        return Exchange(host, step).pins()

    def loose_ends(self, step: Step) -> Iterator[str]:
        for source in step.build.sources() if step.build else ():
            if source.on_host and not source.pin:
                yield f"only the host has {source}, so the plan cannot fix its content."

    def run(self, host: Host, step: Step, phase: str | None = None) -> Reply:
        with Exchange(host, step).attending():
            return super().run(host, step, phase)

    def answer(self, host: Host, step: Step, request: Mapping[str, object]) -> Answer:
        if request["kind"] == "packages":
            return supply(host, step, request, functools.partial(sdist_wheels.build, host, step))
        return Exchange(host, step).answer(request)


def _is_staged(step: Step, context: Context) -> bool:
    """Whether a build has to be told of it, since it is not active, as when an upgrade builds ahead of the switch."""
    wanted = step.wanted
    if not (wanted and wanted.present) or wanted.activate:
        return False
    if wanted.in_store or not step.platform:
        return wanted.in_store
    return step.waits_beside(context.state) or not active_receipt(context.state, wanted.component)


def _python_version(args: Args, context: Context) -> str:
    named = context.facts["interpreters"].get(args.get("python") or "")
    return named["version"] if named else context.version_of("python") or ""


def _estimated_key(build: Build, args: Args, context: Context) -> str:
    """Stands in for the key in a plan: what is declared, on a host of this kind."""
    facts, named = context.facts, context.facts["interpreters"].get(args.get("python") or "")
    python = named["abi"] if named else series(context.version_of("python") or "")
    stack = [[name, context.version_of(name)] for name in build.spec.linked_components]
    toolkits = [platform.identity for platform in platforms.found(context) if not context.version_of("cuda")]
    host = [facts["arch"], facts["glibc"], python, stack, toolkits, redact(context.declaration.value("pip"))]
    return sha256_data([build.spec.name, build.inputs, build.payload["staged"], host])[:32]


def _origin(source: Source) -> str:
    """Where a folder on the controller lies makes no difference."""
    on_controller = source.kind in ("folder", "archive") and not source.on_host and "://" not in source.location
    return source.kind if on_controller else str(source)


def _contents(source: Source, moves: bool | None) -> str | None:
    """The pin, unless it is only what a name has meant so far."""
    return source.pin if source.kind in ("folder", "archive") or source.vouched or moves else None
