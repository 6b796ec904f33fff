"""Has a host build the wheel of a requirement that has only an sdist, once for all hosts that are like it."""

from __future__ import annotations

from collections.abc import Mapping

from ...module_utils._base import options
from ...module_utils._base.errors import StackError
from ...module_utils._build import sources
from ...module_utils._build.messages import BuildPayload
from ...module_utils._build.produce import BUILDING
from ...module_utils._build.spec import Source, Spec
from ...module_utils._components.pip.survey import Survey
from ...module_utils._components.wheel.options import OPTIONS
from ...module_utils._net.pip_settings import NAMES
from ...module_utils._runtime.call import Answer, Artifact
from .._config.inputs import read_options
from .._packages.supplying import located
from .._packages.tasks import Chosen
from .._planning.resolver import supply
from .._planning.steps import Downloads, Step
from .._transport.host import Host
from .exchange import Exchange, PhaseOver


def build(host: Host, step: Step, name: str, sdist: Chosen, survey: Survey) -> Artifact:
    """As pip would build it: in isolation, by no recipe. `step` is the one that needs it."""
    artifact, settings = located(sdist, survey), survey["settings"]
    pin = (
        artifact.sha256
        or host.store.obtain(
            artifact._replace(place="controller") if artifact.place == "host" else artifact, step.args
        ).sha256
    )
    spec = Spec(name, "wheel", Source("archive", artifact.source, artifact.place == "host", pin=pin), sdist["version"])
    variables = {
        key: str(value) for key, value in (step.args.get("env") or {}).items() if step.module == "pip_packages"
    }
    spec.env = {key: value for key, value in variables.items() if not key.startswith("PIP_")}
    spec.steps, spec.isolated, spec.narrow_targets, spec.checks = [{"pep517": {}}], True, False, {"device_code": False}
    spec.allow_prebuilt, spec.linkable, spec.default_as_of = True, ["mpi"], sdist["as_of"]
    places = {"PIP_" + key.upper().replace("-", "_"): settings[key] for key in NAMES if key in settings}
    shared = {key: step.args[key] for key in (*options.HOST, *options.NETWORK, "python")}
    args = read_options(
        OPTIONS, {key: value for key, value in {**shared, "name": name, "secret_env": places}.items() if value}, name
    )
    order = BuildPayload(
        staged=[], replacements=[], stored_sources=[], estimated_key="", order={"python": None, "pins": {}}
    )
    downloads = Downloads({sources.artifact_name(spec): artifact._replace(sha256=pin)})
    own = Step(None, order, downloads, build=spec, name=f"wheel:{name}", args=args, draft=step.draft)
    exchange = Exchange(host, own)

    def answer(request: Mapping[str, object]) -> Answer:
        return supply(host, own, request, None) if request["kind"] == "packages" else exchange.answer(request)

    try:
        with exchange.attending():
            host.work("build_wheel", args, {**own.call(), "phase": BUILDING}, answer)
    except PhaseOver as over:
        product = exchange.stored(over.report["build"])
        if product:
            return Artifact(str(product.file), product.sha256, "controller")
    raise StackError(
        "not-writable", f"The controller's store did not take the wheel of {name}.", "Check gpufleet_store."
    )
