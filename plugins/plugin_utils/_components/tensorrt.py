"""`gpufleet_tensorrt`, and the module `tensorrt_install`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ...module_utils._base.errors import StackError
from ...module_utils._base.files import sha256_data
from ...module_utils._base.options import Args
from ...module_utils._components.nvidia import bindings_component, tensorrt
from ...module_utils._components.nvidia.bindings import Payload
from ...module_utils._net.network import addresses
from ...module_utils._state.changes import decide
from ...module_utils._state.wanted import Change, Wanted
from .._config.declaration import Declaration
from .._packages.needs import PipNeed
from .._planning import system_packages
from .._planning.context import Context
from .._planning.nvidia_releases import Release, need_pip
from .._planning.questions import Questions
from .._planning.resolver import Component, Needed, Resolver
from .._planning.steps import Step, explicit_sha256, option_inputs, wanted_from
from .python import installable, stack_python


class TensorrtInstall(Resolver):
    module = "tensorrt_install"
    options = tensorrt.OPTIONS

    def add_questions(self, args: Args, questions: Questions) -> None:
        questions.pythons += filter(None, [args["python"], args["method"] == "pip" and "3"])

    def binds_stack_python(self, context: Context) -> bool:
        return False

    def resolve(self, args: Args, context: Context) -> Step:
        by_pip = args["method"] == "pip"
        if (by_pip and args["src"]) or not (by_pip or args["runtime"] == "full"):
            option, method = ("src", "tarball") if by_pip else ("runtime", "pip")
            message = f"TensorRT's method {args['method']} takes no {option}."
            raise StackError("bad-value", message, f"Drop {option}, or set method: {method}.")
        release = Release("tensorrt", args, context)
        inputs = option_inputs(self.options, args)
        inputs.update(cuda=release.cuda_input, sha256=explicit_sha256(args))
        wanted = wanted_from(args, "tensorrt", release.version, inputs=inputs)
        step = Step(wanted, change=decide(wanted, context.state))
        bindings = self._bindings(wanted, args, context)
        step.payload = Payload(bindings=[vars(each) for each in bindings])
        step.venv_receipts = [each.id for each in bindings if context.uses_venv(args["python"])]
        step.provides |= {"pip:tensorrt"} if any(each.present for each in bindings) else set()
        if wanted.present:
            _add_sources(step, release, args, context)
        if not step.waits_beside(context.state):
            step.change = step.change or _change_of_bindings(bindings, args, context)
        return step

    def preflight(self, step: Step, context: Context) -> Iterator[StackError]:
        args = step.args
        if args["python"] and step.payload_as(Payload)["bindings"]:
            python = context.facts["interpreters"][args["python"]]
            missing = StackError("python-missing", f"{args['python']} is not a working Python 3.", "Correct python.")
            if python:
                yield from installable(python)
            elif not context.will_replace("python"):
                yield missing
        if not step.installs:
            return
        release = Release("tensorrt", args, context)
        problems = list(release.problems())
        yield from problems
        archive = step.downloads.artifacts.get("archive")
        if args["method"] == "pip":
            yield from need_pip(context)
        elif not (archive or problems):
            message = f"The catalog has no archive of TensorRT {release.version} for this host."
            yield StackError("unknown-version", message, "Give src, or set method: pip.")
        if archive and not (args["src"] or args["accept_eula"]):
            remedy = "Read NVIDIA's TensorRT licence, then set gpufleet_accept_eula: true."
            yield StackError(
                "eula-not-accepted", "NVIDIA offers TensorRT only to those who accept its licence.", remedy
            )
        yield from system_packages.can_bring(step, context)

    def _bindings(self, library: Wanted, args: Args, context: Context) -> list[Wanted]:
        """The bindings to install or, when TensorRT goes, those that go with it."""

        def bindings(receipt_id: str) -> Wanted:
            inputs = {"version": library.version, "method": args["method"], "runtime": args["runtime"]}
            inputs["follows_active"] = library.activate
            in_use = {**args, "activate": True}  # What is installed into a Python is in use.
            return wanted_from(in_use, bindings_component.NAME, library.version, id=receipt_id, inputs=inputs)

        receipts = context.state["receipts"]
        if not library.present:
            ours = (name for name, each in receipts.items() if each["component"] == bindings_component.NAME)
            return [bindings(name) for name in ours if receipts[name]["version"] == library.version]
        if args["python"]:
            receipt_id = f"{bindings_component.NAME}-{sha256_data(args['python'])[:8]}"
            # A staged version must not take a Python away from the active one.
            taken = receipt_id in receipts and receipts[receipt_id]["version"] != library.version
            is_staging = context.declaration.settings["activate"] is False
            return [bindings(receipt_id)] if library.activate or not (taken or is_staging) else []
        return [bindings(bindings_component.NAME)] if library.activate and self.binds_stack_python(context) else []


class DeclaredTensorrt(TensorrtInstall):
    """In an inventory, the stack's Python gets the bindings unless `python` names another."""

    def prerequisites(self, args: Args, declaration: Declaration) -> Iterable[Needed]:
        return stack_python(args, declaration) if _has_python(declaration) else ()

    def binds_stack_python(self, context: Context) -> bool:
        return _has_python(context.declaration) and bool(context.version_of("python"))


def _has_python(declaration: Declaration) -> bool:
    return declaration.value("python") is not None or any(map(declaration.value, ("pip", "wheels")))


def _add_sources(step: Step, release: Release, args: Args, context: Context) -> None:
    if args["method"] == "tarball":
        archive = release.archive()
        step.downloads.artifacts = {"archive": archive} if archive else {}
        release.estimate(step, archive)
        if archive and step.installs and archive.source.endswith(".zst") and not context.facts["programs"]["zstd"]:
            system_packages.bring(step, context, ["zstd"])
        return
    full = args["runtime"] == "full"
    runtime = "" if full else f"-{args['runtime']}"
    libraries, bindings = (release.packages(key, runtime=runtime) for key in ("pip", "bindings"))
    own = (args["indexes"] or {}).get("extra")
    extra = addresses(release.get("index"), args["mirrors"])[:1] if full and not own else []
    step.add_payload(Payload(library_packages=libraries, bindings_packages=bindings))
    step.downloads.pip = [PipNeed(libraries, dependencies=False, extra_index_url=extra)]
    if step.payload_as(Payload)["bindings"]:
        step.downloads.pip.append(PipNeed(bindings, for_target=True, dependencies=False, extra_index_url=extra))
    if full:
        release.estimate(step, None)


def _change_of_bindings(bindings: list[Wanted], args: Args, context: Context) -> Change | None:
    for wanted in bindings:
        change = decide(wanted, context.state)
        if change or (not args["python"] and context.will_replace("python")):
            reason = f"its Python bindings: {change.reason or change.action if change else 'another Python'}"
            return Change("tensorrt", "configure", wanted.version, wanted.version, reason)
    return None


_ROLE = r"""
short_description: Install the declared TensorRT
variable:
  - The options of M(gpufleet.stack.tensorrt_install).
  - If the stack has a Python, it gets the bindings unless C(python) names another.
example: |
  gpufleet_tensorrt: {version: "10.7.0.23", accept_eula: true}
"""

COMPONENT = Component(
    "tensorrt",
    60,
    [DeclaredTensorrt],
    linkable=["tensorrt"],
    parts=lambda catalog: [bindings_component.NAME],
    role=_ROLE,
)
