"""A run with `gpufleet_bundle`: names what the bundle lacks, and hands each step its packages."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...module_utils._base.errors import StackError
from ...module_utils._base.prefix import host_path
from ...module_utils._base.redact import redact_text
from ...module_utils._net.network import OFFLINE
from ...module_utils._operations import bundle
from ...module_utils._runtime.artifacts import Artifact, File
from .._config.declaration import Declaration
from .._planning.planner import Plan, make_plan
from .._planning.steps import Request, Step
from .._transport.store import Store
from . import format as _format
from .needs import Facts, Needs, of_step

if TYPE_CHECKING:
    from .._transport.host import Host

_REMEDY = "Make the bundle anew with gpufleet bundle, from this inventory and a host like this one."


class OfflineStore(Store):
    def environment(self, args: Mapping[str, Any]) -> dict[str, str]:
        return {**super().environment(args), **OFFLINE}

    def obtain(self, artifact: Artifact, args: Mapping[str, Any]) -> File:
        if artifact.place != "url":
            return super().obtain(artifact, args)
        path = self.once_a_run(["bundled", artifact], lambda: str(self.downloads.find(*artifact[:2]) or ""))
        if not path:
            raise _lacks(redact_text(artifact.source))
        return File(Path(path), Path(path).parent.name)


def planned(declaration: Declaration, requests: list[Request], facts: Facts, host: Host) -> Plan:
    """A bundle that is damaged or gone matters only to a host that has something to install."""
    store, find_file = host_path(declaration.settings["store"]), declaration.find_file
    for request in filter(lambda request: request.args.get("update"), requests):
        request.args["update"] = False  # The bundle's commit is the newest that can be had.
    try:
        manifest = _format.load(find_file(declaration.settings["bundle"]), store, host.progress)
    except StackError as error:
        plan = make_plan(declaration, requests, facts)
        plan.foreseen[:0] = [error] if any(map(_installs, plan.steps)) else []
        return plan

    def find_or_take(name: str) -> Path:
        own = find_file(name)
        return store / manifest.local[name] if name in manifest.local and not own.exists() else own

    declaration.find_file = find_or_take
    declaration.bundled = " ".join(
        [*manifest.downloads, *(name for each in manifest.supplies for _, name in _covered(each))]
    )
    plan = make_plan(declaration, requests, facts)
    for step in filter(_installs, plan.steps):
        needs = of_step(step, plan.steps, facts)
        plan.foreseen += _missing_files(step, needs, manifest)
        plan.foreseen += _supply(step, needs, manifest, store)
    return plan


def deliver(host: Host, step: Step) -> dict[str, Any]:
    """Has the host unpack the step's packages. The result's `supplies` has their folders, by kind."""
    artifacts = step.data.get("supplies")
    if not artifacts:
        return {"supplies": {}}
    courier = dataclasses.replace(step, data={"artifacts": artifacts})
    courier.request = step.request
    args = {name: step.request.args.get(name) for name in bundle.OPTIONS}
    context = {"title": step.component, "data": courier.data, "download": "controller", "phase": artifacts}
    return host.work("stack_bundle", args, context, courier)


def _installs(step: Step) -> bool:
    return bool(step.change and step.change.installs)


def _missing_files(step: Step, needs: Needs, manifest: _format.Manifest) -> Iterator[StackError]:
    for artifact in needs.artifacts.values():
        address = redact_text(artifact.source)
        held = artifact.sha256 in manifest.downloads.values() if artifact.sha256 else address in manifest.downloads
        if artifact.place == "url" and not held:
            yield _lacks(f"{address}, for {step.component}")
    for source in needs.build.sources() if needs.build else ():
        local = source.on_host or source.kind not in ("git", "sdist") or Path(source.location).is_dir()
        pin = manifest.sources.get(source.id, {}).get("pin")
        if not (local or source.ref_from or (pin and source.pin in (None, pin))):
            yield _lacks(f"the source {source}" + (f" at {source.pin}" if pin else ""))
    if step.request.args.get("publish"):
        message = f"{step.component} is to be published, and a run from a bundle uses no network."
        yield StackError("bad-value", message, "Drop publish.")


def _supply(step: Step, needs: Needs, manifest: _format.Manifest, store: Path) -> Iterator[StackError]:
    for kind in dict.fromkeys(each.kind for each in needs.packages):
        wanted = {(each.profile, name) for each in needs.packages if each.kind == kind for name in each.covers}
        offered = [supply for supply in manifest.supplies if supply["kind"] == kind]
        best: Mapping[str, Any] = max(
            offered, key=lambda supply: len(wanted & _covered(supply)), default={"covers": {}}
        )
        lacking = sorted(wanted - _covered(best))
        for profile in dict.fromkeys(profile for profile, _ in lacking):
            names = ", ".join(name for its, name in lacking if its == profile)
            yield _lacks(f"the {kind} packages of {step.component} for {profile}: {names}")
        if wanted and not lacking:
            archive = Artifact(str(store / best["file"]), manifest.files[best["file"]]["sha256"], "controller")
            step.data.setdefault("supplies", {})[kind] = archive


def _covered(supply: Mapping[str, Any]) -> set[tuple[str, str]]:
    return {(profile, name) for profile, names in supply["covers"].items() for name in names}


def _lacks(what: str) -> StackError:
    return StackError("bundle-lacks", f"The bundle lacks {what}.", _REMEDY)
