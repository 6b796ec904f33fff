"""A run with `gpufleet_bundle`: names what the bundle lacks, and hands each step its packages."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from ...module_utils._base.errors import StackError
from ...module_utils._base.prefix import host_path
from ...module_utils._base.redact import redact_text
from ...module_utils._build.downloads import finding
from ...module_utils._operations.probe import Facts
from ...module_utils._runtime.call import Artifact
from .._builds.exchange import artifact_of
from .._planning.planner import Plan, Planner
from .._planning.resolver import Request
from .._planning.steps import Step
from .._transport.host import Host
from .._transport.store import bundle_lacks
from . import bundle_file, needs
from .bundle_file import PackageArchive


def planned(planner: Planner, requests: list[Request], facts: Facts, host: Host) -> Plan:
    """A bundle that is damaged or gone matters only to a host that has something to install."""
    declaration = planner.declaration
    store, find_file = host_path(declaration.settings["store"]), declaration.find_file
    for request in filter(lambda request: request.args.get("update"), requests):
        request.args["update"] = False  # The bundle's commit is the newest that can be had.
    try:
        manifest = bundle_file.load(find_file(declaration.settings["bundle"]), store, host.progress)
    except StackError as error:
        plan = planner.plan(requests, facts)
        plan.predicted[:0] = [error] if any(step.installs for step in plan.steps) else []
        return plan

    def find_or_take(name: str) -> Path:
        own = find_file(name)
        return store / manifest.local[name] if name in manifest.local and not own.exists() else own

    declaration.find_file = find_or_take
    declaration.bundled = " ".join(
        [*manifest.downloads, *(name for each in manifest.supplies for _unused, name in _covered(each))]
    )
    plan = planner.plan(requests, facts)
    for step in (each for each in plan.steps if each.installs):
        plan.predicted += _missing_files(step, manifest, facts["arch"])
        plan.predicted += _choose_archives(step, needs.packages_of(step, plan.steps, facts), manifest, store)
    return plan


def _missing_files(step: Step, manifest: bundle_file.Manifest, machine: str) -> Iterator[StackError]:
    family = list(step.build.family()) if step.build else []
    downloads = [each.source for spec in family for each in finding.find(spec, None, machine)]
    archives = [artifact_of(each) for each in downloads if each.kind == "archive"]
    for artifact in (*needs.artifacts_of(step).values(), *archives):
        address = redact_text(artifact.source)
        held = artifact.sha256 in manifest.downloads.values() if artifact.sha256 else address in manifest.downloads
        if artifact.place == "url" and not held:
            yield bundle_lacks(f"{address}, for {step.component}")
    for source in (*(spec.source for spec in family), *downloads):
        local = source.on_host or source.kind not in ("git", "sdist") or Path(source.location).is_dir()
        pin = manifest.sources.get(source.id, {}).get("pin")
        if not (local or source.ref_from or (pin and source.pin in (None, pin))):
            yield bundle_lacks(f"the source {source}" + (f" at {source.pin}" if pin else ""))
    if step.args.get("publish"):
        message = f"{step.component} is to be published, and a run from a bundle uses no network."
        yield StackError("bad-value", message, "Drop publish.")


def _choose_archives(
    step: Step, packages: list[needs.Packages], manifest: bundle_file.Manifest, store: Path
) -> Iterator[StackError]:
    for kind in dict.fromkeys(each.kind for each in packages):
        wanted = {(each.profile, name) for each in packages if each.kind == kind for name in each.covers}
        offered = [archive for archive in manifest.supplies if archive["kind"] == kind]
        best = max(offered, key=lambda archive: len(wanted & _covered(archive)), default=None)
        lacking = sorted(wanted - _covered(best) if best else wanted)
        for profile in dict.fromkeys(profile for profile, _unused in lacking):
            names = ", ".join(name for its, name in lacking if its == profile)
            yield bundle_lacks(f"the {kind} packages of {step.component} for {profile}: {names}")
        if best and wanted and not lacking:
            sha256 = manifest.files[best["file"]]["sha256"]
            step.bundled[kind] = Artifact(str(store / best["file"]), sha256, "controller")


def _covered(archive: PackageArchive) -> set[tuple[str, str]]:
    return {(profile, name) for profile, names in archive["covers"].items() for name in names}
