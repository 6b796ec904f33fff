"""Holds a plan to `gpufleet_lock`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...module_utils._base.files import sha256_data
from ...module_utils._base.options import Args
from ...module_utils._base.redact import redact, redact_text
from ...module_utils._base.versions import series
from ...module_utils._net.download import file_name
from ...module_utils._runtime.call import Artifact
from .._config.declaration import Declaration
from .._config.lock import Lock, LockedComponent, LockedPackage
from .._packages import peers
from .._packages.needs import PipNeed
from .._packages.resolution import outdated_lock
from .context import Context
from .resolver import Request
from .steps import Step


def name_of_request(where: str, args: Args) -> str:
    """As a lock has it: `cuda`, `libraries.cudnn`, `tools.cmake`."""
    variable = re.split(r"[.\[]", where)[0].removeprefix("gpufleet_")
    return ".".join(filter(None, [variable, args.get("name")]))


def is_lockable(step: Step) -> bool:
    """Whether gpufleet fetches it as a whole, at a version that it chooses. A package manager's choices are its own."""
    wanted, downloads = step.wanted, step.downloads
    fetches = files_of(step) or any(not need.for_target for need in downloads.pip)
    return bool(step.role and wanted and wanted.present and wanted.version and fetches and not step.build)


def files_of(step: Step) -> dict[str, Artifact]:
    """Those that the controller can hash. A manifest that is not a download stands for a folder."""
    found = {name: each for name, each in step.downloads.artifacts.items() if each.place != "host" or each.sha256}
    return {
        name: each
        for name, each in found.items()
        if name != "micromamba" and (each.place == "url" or name != step.downloads.manifest)
    }


def pin_version(request: Request, context: Context) -> None:
    """Before it is resolved, a loose version becomes the lock's."""
    args, lock = request.args, context.declaration.lock
    if not (lock and request.role) or args.get("state") == "absent":
        return
    fitting = [
        each for each in _entries(lock, request.where, args, context) if request.resolver.accepts(args, each["version"])
    ]
    if fitting:
        entry = next((each for each in fitting if each["declared"] == declared_version(args)), fitting[0])
        args.update(request.resolver.locked_options(entry["version"]))


def declared_version(args: Args) -> str:
    return str(args.get("version") or args.get("requirement") or "")


def hold(step: Step, context: Context) -> None:
    """Gives a resolved step the lock's checksums and packages."""
    lock = context.declaration.lock
    if not (lock and step.wanted and is_lockable(step)):
        return
    entries = [
        each for each in _entries(lock, step.where, step.args, context) if each["version"] == step.wanted.version
    ]
    if not entries:
        refuse(lock, f"it has no {step.component} {step.wanted.version} for {context.facts['arch']}.")
        return
    for name, artifact in files_of(step).items():
        file = file_name(artifact.source)
        sha256 = next((each["files"][file] for each in entries if file in each["files"]), None)
        if not sha256 or artifact.sha256 not in (None, sha256):
            refuse(lock, f"it has {'another checksum of' if sha256 else 'no'} {file}.")
            continue
        step.downloads.artifacts[name] = artifact._replace(sha256=sha256)
        if "sha256" in step.wanted.inputs and len(files_of(step)) == 1:
            step.wanted.inputs["sha256"] = sha256
    for need in step.downloads.pip:
        python = context.version_of("python") if need.for_target else context.facts["pythons"][0]["version"]
        _hold_to_set(need, need.requirements, python or "", context)


def hold_packages(need: PipNeed, own: Sequence[str], python: str, context: Context) -> dict[str, LockedPackage]:
    """Of a need that goes into an environment, and asks for `own`. Returns what the lock has for that environment."""
    return _hold_to_set(need, own, python, context, mark_of(context.declaration))


def mark_of(declaration: Declaration) -> str:
    """Tells apart the environments of groups of hosts that ask for some of the same packages."""
    return sha256_data(redact([declaration.value(name) for name in ("pip", "wheels")]))[:12]


def _hold_to_set(
    need: PipNeed, asked: Sequence[str], python: str, context: Context, mark: str = ""
) -> dict[str, LockedPackage]:
    lock, facts = context.declaration.lock, context.facts
    if not (lock and lock.is_binding):
        return {}
    sets = [
        each
        for each in lock.package_sets(python, facts["arch"], facts["glibc"] or "")
        if bool(each.get("declaration")) == bool(mark)
    ]
    found = peers.nearest((each for each in sets if each.get("declaration") == mark), asked) or peers.nearest(
        sets, asked
    )
    if not found:
        host = f"Python {series(python)} on {facts['arch']} with glibc {facts['glibc']}"
        refuse(lock, f"it has no {redact_text(', '.join(asked))[:200]} for {host}.")
        return {}
    packages = found["packages"]
    need.constraints += [f"{name}=={each['version']}" for name, each in packages.items()]
    need.hashes = {name: [each["sha256"]] if "sha256" in each else [] for name, each in packages.items()}
    need.closed_by, need.is_locked = lock.name, True
    return packages


def pin_of(source: str, context: Context) -> str | None:
    lock = context.declaration.lock
    pin = lock.pin_of(source) if lock else None
    if lock and not pin:
        refuse(lock, f"it lacks the source {source}.")
    return pin


def refuse(lock: Lock, why: str) -> None:
    if lock.is_binding:
        raise outdated_lock(lock.name, why)


def _entries(lock: Lock, where: str, args: Args, context: Context) -> list[LockedComponent]:
    return [
        each
        for each in lock.components
        if (each["name"], each["machine"]) == (name_of_request(where, args), context.facts["arch"])
    ]
