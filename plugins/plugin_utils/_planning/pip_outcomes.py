"""What resolving found. It travels in a host's facts, so that every role plans alike, and from facts alone."""

from __future__ import annotations

from typing import TypedDict, cast

from ...module_utils._base.errors import Problem
from ...module_utils._base.files import sha256_data
from ...module_utils._base.options import Args
from ...module_utils._base.redact import redact
from ...module_utils._operations.probe import Facts

_DECIDING = (
    "packages",
    "python",
    "index_url",
    "extra_index_url",
    "pre",
    "dependencies",
    "requirements",
    "project",
    "extras",
    "groups",
)


class File(TypedDict):
    version: str
    sha256: str | None


class Outcome(TypedDict):
    """Of one step of `gpufleet_pip`."""

    environment: str
    """The `python` that it names, and empty for the stack's."""
    versions: dict[str, str]
    """Of all that the requirements lead to."""
    new: list[str]
    """Those of them that are not installed yet."""
    files: dict[str, File]
    """Their files, for a saved plan."""
    unbuilt: list[str]
    """Those that have no wheel."""
    download_bytes: int
    problem: Problem | None
    unchecked: str
    """What the controller could not find out, and why."""


def key(args: Args) -> str:
    return sha256_data(redact([args[name] for name in _DECIDING]))[:16]


class _ResolvedFacts(Facts, total=False):
    resolved_packages: dict[str, Outcome]


def of_host(facts: Facts) -> dict[str, Outcome]:
    """By `key`, in the order of the steps."""
    return cast(_ResolvedFacts, facts).get("resolved_packages", {})


def add_to(facts: Facts, outcomes: dict[str, Outcome]) -> None:
    cast(_ResolvedFacts, facts)["resolved_packages"] = outcomes
