"""`gpufleet_libraries`, and the modules `nvidia_library` and `nccl_build`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping

from ...module_utils._base.errors import StackError
from ...module_utils._base.options import Args
from ...module_utils._base.versions import fields
from ...module_utils._components.nvidia import libraries, nccl_building
from ...module_utils._facts import package_query
from ...module_utils._tools.packages.host import UNSUPPORTED
from .._builds.resolver import BuildResolver
from .._config.inputs import Problems, did_you_mean
from .._packages.needs import PipNeed
from .._planning import platforms, system_packages
from .._planning.context import Context
from .._planning.nvidia_releases import Release, need_pip
from .._planning.questions import Questions
from .._planning.resolver import Component, Request, Resolver
from .._planning.steps import Step, explicit_sha256, wanted_from


class NvidiaLibrary(Resolver):
    module = "nvidia_library"
    options = libraries.OPTIONS

    def add_questions(self, args: Args, questions: Questions) -> None:
        if _method(args) == "pip":
            questions.pythons.append("3")
        elif _method(args) == "system":
            system_packages.add_questions(questions, _patterns(args))

    def resolve(self, args: Args, context: Context) -> Step:
        name, method = args["name"], _method(args)
        if args["src"] and method != "redist":
            raise StackError("bad-value", f"The method {method} takes no src.", "Drop src, or set method: redist.")
        release = Release(name, args, context)
        inputs = {"method": method, "cuda": release.cuda_input, "sha256": explicit_sha256(args)}
        step = Step(wanted_from(args, name, release.version, inputs=inputs))
        if args["state"] == "absent":
            return step
        if method == "redist":
            archive = release.archive()
            step.downloads.artifacts = {"archive": archive} if archive else {}
        elif method == "pip":
            step.payload = libraries.Payload(pip=release.packages("pip"))
            step.downloads.pip = [PipNeed(release.packages("pip"), dependencies=False)]
        elif context.facts["os"]["package_manager"]:
            step.downloads.system_packages = release.packages(context.facts["os"]["package_manager"])
        else:
            raise UNSUPPORTED
        if method != "system":
            release.estimate(step, step.downloads.artifacts.get("archive"))
        return step

    def preflight(self, step: Step, context: Context) -> Iterator[StackError]:
        args = step.args
        if not step.installs:
            return
        yield from Release(args["name"], args, context).problems()
        if _method(args) == "pip":
            yield from need_pip(context)
        elif _method(args) == "system":
            packages = map(package_query.Package.parse, step.downloads.system_packages)
            missing = package_query.missing(packages, system_packages.installed(context, _patterns(args)))
            yield from system_packages.can_install(context, missing)


class NcclBuild(BuildResolver):
    module = "nccl_build"
    options = nccl_building.OPTIONS
    reads_version = True

    def recipe_of(self, args: Args) -> tuple[str, str]:
        return "nccl", "nccl"

    def add_questions(self, args: Args, questions: Questions) -> None:
        super().add_questions(args, questions)
        platforms.add_questions(questions, args["cuda_home"])

    def resolve(self, args: Args, context: Context) -> Step:
        version = args["version"]
        if len(fields(version or "")) < 3:
            named = re.search(r"\d+\.\d+\.\d+", posixpath.basename(args["src"] or args["ref"] or ""))
            known = (
                named[0] if named else self.describe({**args, "version": None}, context, "nccl", "nccl").spec.version
            )
            version = context.pick_version("nccl", {**args, "version": version or known}, [known], "NCCL")
        if args["state"] == "absent":
            return Step(wanted_from(args, "nccl", version))
        build = self.describe({**args, "version": version}, context, "nccl", "nccl")
        inputs = {**build.inputs, "method": "build", "cuda_version": context.version_of("cuda")}
        return self.step(wanted_from(args, "nccl", version, inputs=inputs), build)

    def preflight(self, step: Step, context: Context) -> Iterator[StackError]:
        yield from super().preflight(step, context)
        if not (step.installs and step.build):
            return
        yield from platforms.host_compiler(context)
        platform = platforms.of_build(step.build, step.args, context)
        if platform and platform.kind != "cuda":
            message = f"NCCL needs NVIDIA's CUDA, and this host builds with {platform}."
            remedy = "Name a toolkit in cuda_home. ROCm and DTK have gpufleet_rccl, and the PPU SDK ships its own."
            yield StackError("platform-not-found", message, remedy)
        elif not (step.args["gpu_targets"] or context.facts["gpus"]):
            context.warn("This host has no GPU, so NCCL is built for all of its targets. gpu_targets saves time.")


def _method(args: Args) -> str:
    return args["method"] or ("redist" if args["src"] or args["checksum"] else "pip")


def _patterns(args: Args) -> list[str]:
    return [f"lib{args['name']}*"]


def _requests(value: Args) -> Iterable[Request]:
    declared = {str(name).strip().lower(): options for name, options in value.items() if options is not None}
    unknown = [
        StackError("unknown-key", f"gpufleet_libraries has no library {name}.", did_you_mean(name, libraries.NAMES))
        for name in declared
        if name not in libraries.NAMES
    ]
    if unknown:
        raise Problems(unknown)
    # In the order of NAMES, since cuDNN loads cuBLAS.
    for name in filter(declared.__contains__, libraries.NAMES):
        options = declared[name] if isinstance(declared[name], dict) else {"version": declared[name]}
        where = f"gpufleet_libraries.{name}"
        if not _is_built(options):
            yield Request(NvidiaLibrary(), {**options, "name": name}, where)
        elif name == "nccl":
            yield Request(NcclBuild(), {**options, "method": None}, where)
        else:
            raise StackError("bad-value", f"{where}: its source is closed, so it cannot be built.", "Drop method.")


def _is_built(options: object) -> bool:
    return isinstance(options, Mapping) and str(options.get("method")).strip().lower() == "build"


_ROLE = r"""
short_description: Install the declared NVIDIA libraries
variable:
  - Maps V(cublas), V(cudnn) and V(nccl) to a version, or to the options of M(gpufleet.stack.nvidia_library).
  - With C(method) V(build), V(nccl) takes those of M(gpufleet.stack.nccl_build).
options:
  method: {more_choices: [build]}
by_name: true
fact: each library under its name
example: |
  gpufleet_libraries: {cudnn: "9.5.1.17", nccl: {version: "2.23.4", cuda_version: "12.6"}}
"""

COMPONENT = Component(
    "libraries",
    50,
    [NvidiaLibrary, NcclBuild],
    requests=_requests,
    linkable=libraries.NAMES,
    compiles_for_gpus=True,
    compiled_entries=lambda value: filter(_is_built, value.values()) if isinstance(value, Mapping) else (),
    builds=True,
    parts=lambda catalog: libraries.NAMES,
    role=_ROLE,
)
