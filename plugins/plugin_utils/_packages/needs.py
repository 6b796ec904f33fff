"""The Python packages that a step asks for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...module_utils._base.options import Args
from ...module_utils._install import consistency


class Neighbour(NamedTuple):
    """Another entry of `gpufleet_pip` for the same environment."""

    requirements: list[str]
    dependencies: bool
    indexes: list[str]
    is_later: bool
    """Then the versions that it names stand, whatever the need's packages ask for."""
    is_coming: bool = False
    """It is later, and will change the environment itself."""


@dataclass
class PipNeed:
    requirements: list[str]
    for_target: bool = False
    """Whether they are for the Python that the step installs into. Otherwise the host's own fetches them."""
    dependencies: bool = True
    pre: bool = False
    index_url: str | None = None
    extra_index_url: Sequence[str] = ()
    variables: dict[str, str] = field(default_factory=dict)
    """pip's own, such as PIP_ONLY_BINARY."""
    links: list[str] = field(default_factory=list)
    """More places of files, as the controller reaches them."""
    files: list[str] = field(default_factory=list)
    """Addresses of single files."""
    files_suffice: bool = False
    """Whether no index is asked."""
    project: list[str] = field(default_factory=list)
    """The arguments by which uv reads a pyproject.toml, for the index of each package."""
    project_indexes: list[str] = field(default_factory=list)
    """Those that it keeps for some packages."""
    constraints: list[str] = field(default_factory=list)
    of_preset: list[str] = field(default_factory=list)
    """Constraints that give way to a lock and to the stack's pins, and are no reason to change a host."""
    hashes: dict[str, list[str]] = field(default_factory=dict)
    closed_by: str = ""
    """The lock or the file of hashes, if only the packages that it lists may be installed."""
    is_locked: bool = False
    neighbours: list[Neighbour] = field(default_factory=list)
    provided: list[str] = field(default_factory=list)
    """Packages that other steps bring."""
    outdated: list[str] = field(default_factory=list)
    """Installed packages that the constraints or hashes rule out."""
    preferred: dict[str, str] = field(default_factory=dict)
    """Versions to take where none is installed."""
    is_fixed: bool = False
    """Whether a saved plan or a lock has approved those."""
    as_of: str = ""
    """The day whose releases are taken, where they fit."""

    @classmethod
    def read(cls, data: Args) -> PipNeed:
        return cls(**{**data, "neighbours": [Neighbour(*each) for each in data["neighbours"]]})


def bare(requirement: str) -> str:
    """Without its address."""
    return re.sub(r"\s*@\s*\S+", "", requirement)


def as_constraints(requirements: Iterable[str]) -> list[str]:
    """Those that name a version, without their extras."""
    named = (bare(text) for text in requirements)
    return [re.sub(r"\[.*?\]", "", text, count=1) for text in named if consistency.names_version(text)]
