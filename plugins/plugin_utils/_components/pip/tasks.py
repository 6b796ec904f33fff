"""Turns a step of `gpufleet_pip`, and what its host's pip would work from, into a task that the controller can do."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ....module_utils._components.pip.install import Payload
from ....module_utils._components.pip.survey import Survey, listing
from ....module_utils._facts.distributions import name_of
from ....module_utils._net.network import addresses
from ....module_utils._net.pip_settings import is_on
from ..._planning.steps import Step
from .uv import Task

with contextlib.suppress(ImportError):  # ansible-core brings it, but not into its sanity test of imports.
    from packaging.version import VERSION_PATTERN

_ADDRESSED = re.compile(r"[^@;]+@\s*(\S+)")


@dataclass
class Translation:
    task: Task
    left_out: list[str]
    """Requirements that are a path on the host, or a source that would have to be built."""
    unseen: dict[str, set[str]]
    """The packages in each folder of the host's that the controller does not have."""


def translate(step: Step, survey: Survey, python: str, machine: str, glibc: str) -> Translation:
    args, payload, settings = step.args, step.payload_as(Payload), survey["settings"]
    unseen = {place: set(_packages(names)) for place, names in survey["folders"].items() if listing(place) != names}

    def reachable(*places: str) -> list[str]:
        """pip passes over a folder that is not there."""
        return [each for each in places if each and each not in unseen and survey["folders"].get(each) != []]

    main = settings.get("index-url") or settings.get("default-index-url", "")
    indexes = [] if is_on(settings.get("no-index")) else reachable(main, *settings.get("extra-index-url", "").split())
    pins = [*survey["pins"], *step.pip_constraints, *payload["declared_earlier"]]
    requirements = {text: _for_uv(text, args["mirrors"]) for text in payload["requirements"].values()}
    valid = re.compile(VERSION_PATTERN, re.VERBOSE | re.IGNORECASE).fullmatch
    installed = {name: each for name, each in survey["installed"].items() if valid(each["version"])}
    task = Task(
        list(filter(None, requirements.values())),
        python,
        machine,
        glibc,
        indexes,
        links=reachable(*settings.get("find-links", "").split()),
        constraints=[*filter(None, map(_constraint, survey["constraints"])), *pins],
        installed=installed,
        preferred={name: each["version"] for name, each in installed.items()},
        insecure_hosts=settings.get("trusted-host", "").split(),
        dependencies=args["dependencies"],
        pre=args["pre"] or is_on(settings.get("pre")),
    )
    return Translation(task, [name_of(text) for text, kept in requirements.items() if not kept], unseen)


def _for_uv(requirement: str, mirrors: Mapping[str, list[str]] | None) -> str | None:
    address = _ADDRESSED.match(requirement)
    if not address:
        return requirement
    is_wheel = re.fullmatch(r"https?://[^#?]*\.whl([#?].*)?", address[1])
    return requirement.replace(address[1], addresses(address[1], mirrors)[0]) if is_wheel else None


def _constraint(line: str) -> str | None:
    """Without comments, options and addresses, which may mean nothing on the controller."""
    text = re.split(r"(?:^|\s)(?:#|--)|\\$", line)[0].strip()
    return text if re.match(r"\w", text) and "@" not in text else None


def _packages(names: list[str]) -> Iterator[str]:
    """Of an index's folders, or of wheels and sdists."""
    return (name_of(re.split(r"-(?=\d)", name)[0]) for name in names)
