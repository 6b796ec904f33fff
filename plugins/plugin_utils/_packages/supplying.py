"""Answers a module that asks for Python packages: chooses them, and sends their files through the store."""

from __future__ import annotations

import contextlib
import platform
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ansible import constants

from ...module_utils._base.errors import StackError
from ...module_utils._base.options import Args
from ...module_utils._components.pip.survey import Survey
from ...module_utils._net.network import addresses
from ...module_utils._net.pip_settings import local_path
from ...module_utils._runtime.call import Answer, Artifact, Draft
from ...module_utils._tools.supplies import Asked, ForBuild, Offer
from .._transport.host import Host
from . import needs, peers, program, surveying
from .needs import PipNeed
from .resolution import Resolving, network_settings
from .tasks import Chosen

Builder = Callable[[str, Chosen, Survey], Artifact]
"""Gives the wheel of an sdist."""
# With these, only pip builds an sdist as it was told to.
_PIPS_BUILD = ("no-build-isolation", "config-settings")


class PackageRequest(Asked):
    cache: str
    machine: str


def answer(
    host: Host, args: Args, need: PipNeed, draft: Draft | None, request: PackageRequest, build: Builder | None
) -> Answer:
    need, python = _as_asked(need, request), request.get("python")
    theirs = needs.as_constraints(text for each in need.neighbours if not each.is_coming for text in each.requirements)
    hashed = [] if need.is_locked or not need.closed_by else needs.as_constraints(need.requirements)
    is_hashed = (
        bool(need.closed_by) and all(need.hashes.values()) and not any("@" in each for each in need.requirements)
    )
    offer = Offer(
        files=[],
        left=None,
        constraints=[*need.constraints, *theirs, *hashed],
        hashes={},
        is_hashed=False,
        variables={},
        network={},
        as_of="",
    )
    offer["variables"] = {"PIP_PRE": "1"} if need.pre else {}
    if host.settings["bundle"]:  # Its packages were chosen when it was made.
        offer["constraints"] = [*theirs, *(need.constraints if need.is_locked or "build" in request else ())]
        offer["as_of"] = need.as_of
        return {"payload": offer}
    offer["hashes"], offer["is_hashed"] = dict(need.hashes), is_hashed
    asked, artifacts = surveying.question(need, python, args), {}
    resolving = Resolving(host.store, args, Path(constants.DEFAULT_LOCAL_TMP))
    offer["variables"].update(asked["variables"])
    if need.requirements:
        [survey] = surveying.ask(host, args, draft, [asked])
        offer["network"] = network_settings(survey["settings"])
        offer["variables"].update(_places(need, survey))
        artifacts = _choose(
            host,
            offer,
            resolving,
            with_peers(need, survey, [host.store.folder, resolving.run_folder]),
            survey,
            request,
            build,
        )
    env = resolving.environment(offer["network"])
    if (
        python
        and "build" not in request
        and (artifacts or not need.requirements)
        and (platform.system(), platform.machine()) == ("Linux", request["machine"])
    ):
        with contextlib.suppress(StackError, OSError):  # The host's pip can install them too.
            artifacts["uv"] = Artifact(program.find(host.store.folder, env), None, "controller")
    return {"payload": offer, "more": host.offer(artifacts, args, request["cache"], env)}


def need_of_build(asked: ForBuild, args: Args, own: Sequence[PipNeed]) -> PipNeed:
    """Of a build's venv. It keeps to a lock's versions where it can, since the wheel will run with those."""
    indexes, links = (
        [url for url in urls if re.match(r"https?://", url)] for urls in (asked["indexes"], asked["links"])
    )
    locked = [text.partition("==") for each in own if each.is_locked for text in each.constraints]
    return PipNeed(
        [],
        pre=asked["pre"],
        extra_index_url=indexes,
        links=[addresses(url, args.get("mirrors"))[0] for url in links],
        variables={key: str(value) for key, value in (args.get("secret_env") or {}).items() if key.startswith("PIP_")},
        of_preset=[text for each in own for text in each.of_preset],
        preferred={name: version for name, _unused, version in locked},
        is_fixed=bool(locked),
        as_of=asked["as_of"],
    )


def _as_asked(need: PipNeed, request: Asked) -> PipNeed:
    need = replace(
        need,
        constraints=[*need.constraints, *request.get("constraints", ())],
        provided=request.get("provided", need.provided),
    )
    if "requirements" in request:
        need = replace(need, requirements=request["requirements"], closed_by="", is_locked=False, project=[])
    if request.get("again"):
        extra = [
            *need.extra_index_url,
            *need.project_indexes,
            *(url for each in need.neighbours for url in each.indexes),
        ]
        need = replace(need, dependencies=False, neighbours=[], extra_index_url=extra, provided=[])
        need.of_preset, need.as_of = [], ""
    return need


def with_peers(need: PipNeed, survey: Survey, folders: Sequence[Path]) -> PipNeed:
    """What other hosts have goes before what the plan chose, unless it was saved. The last folder counts most."""
    preferred, asked = (
        dict(need.preferred),
        [*need.requirements, *(text for each in need.neighbours for text in each.requirements)],
    )
    for folder in () if need.is_fixed else folders:
        preferred.update(peers.recall(folder, survey["python"], survey["machine"], asked))
    return replace(need, preferred=preferred)


def _choose(
    host: Host, offer: Offer, resolving: Resolving, need: PipNeed, survey: Survey, request: Asked, build: Builder | None
) -> dict[str, Artifact]:
    """Fills in the offer, and returns the artifacts of its files."""
    if request.get("again"):
        survey = {**survey, "installed": {}, "built": [], "vendors": {}, "pins": []}
    resolution = resolving.resolve(need, survey)
    if resolution["problem"] and "build" not in request:  # A source's own pip has the last word on what it asks for.
        raise StackError(**resolution["problem"])
    why = resolution["problem"]["message"] if resolution["problem"] else resolution["unchecked"]
    if why and need.as_of:
        host.warn(f"as_of {need.as_of} does not hold for what the host's pip chooses. {why}")
    if resolution["problem"] or resolution["packages"] is None:
        return {}
    for warning in resolution["warnings"] if "requirements" in request else ():
        host.warn(warning)  # No plan could tell these requirements.
    artifacts, left = {}, list(resolution["left"])
    for name, each in ((name, each) for name, each in resolution["packages"].items() if each["kind"] != "installed"):
        offer["constraints"].append(f"{name}=={each['version']}")
        left += [name] if each["kind"] == "sdist" else []  # pip sees to what its wheel turns out to require.
        if each["kind"] == "wheel":
            artifact = located(each, survey)
        elif build and not any(map(survey["settings"].get, _PIPS_BUILD)):
            artifact = build(name, each, survey)
            offer["hashes"].pop(name, None)
        else:
            continue
        artifacts[f"{name}-{each['version']}"] = artifact
        offer["files"].append({"name": name, "version": each["version"], "artifact": f"{name}-{each['version']}"})
    offer["left"] = left
    return artifacts


def located(file: Chosen, survey: Survey) -> Artifact:
    """A folder that the host's pip knows is on the host, and the controller has been seen to have the same."""
    path = local_path(file["url"])
    if not path:
        return Artifact(file["url"], file["sha256"], "url")
    on_host = any(local_path(place) in path.parents for place in survey["folders"])
    return Artifact(str(path), file["sha256"], "host" if on_host else "controller")


def _places(need: PipNeed, survey: Survey) -> dict[str, str]:
    """For the host's pip."""
    settings = survey["settings"]
    extra = [*settings.get("extra-index-url", "").split(), *need.project_indexes]
    links = [*settings.get("find-links", "").split(), *need.links, *need.files]
    return {name: " ".join(urls) for name, urls in (("PIP_EXTRA_INDEX_URL", extra), ("PIP_FIND_LINKS", links)) if urls}
