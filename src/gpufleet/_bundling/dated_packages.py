"""Chooses a bundle's Python packages as of a day. pip then downloads them."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.version import Version

from .._collection import (
    Chosen,
    HostSurvey,
    Packages,
    PipNeed,
    Resolving,
    Session,
    Store,
    Survey,
    fields,
    listing,
    name_of,
    pip_settings,
    read_text,
    redact_text,
    supplies,
    write_text,
)


class DatedPackages:
    def __init__(
        self, host: HostSurvey, session: Session, packages: Packages, env: Mapping[str, str], scratch: Path
    ) -> None:
        """`env` says where this machine's pip looks."""
        store, options = Store(host.settings["store"], host.settings["ca"], session.progress), packages.options
        self._resolving, self._options = Resolving(store, session.params, scratch), options
        settings = pip_settings(sys.executable, env)
        places = " ".join(settings.get(name, "") for name in ("index-url", "extra-index-url", "find-links")).split()
        self._survey = Survey(
            python=".".join(map(str, (*fields(options["python"]), 99)[:3])),
            abi="cpython-3-linux-gnu",
            machine=host.system["arch"],
            glibc=host.system["glibc"] or "2.17",
            settings=settings,
            constraints=[],
            pins=[],
            installed={},
            built=[],
            vendors={},
            folders={place: names for place in places if (names := listing(place)) is not None},
        )

    def choose(self, requirements: Sequence[str], staying: Mapping[str, str]) -> tuple[dict[str, Chosen], list[str]]:
        """The packages, and warnings. The `staying` versions count whenever they came out."""
        options = self._options
        need = PipNeed(
            list(requirements),
            dependencies=options["dependencies"],
            pre=options["pre"],
            constraints=options["constraints"],
            preferred=dict(staying),
            is_fixed=True,
            as_of=options["as_of"],
        )
        resolution = self._resolving.resolve(need, self._survey)
        if resolution["packages"] is None:
            why = resolution["problem"]["message"] if resolution["problem"] else resolution["unchecked"]
            return {}, [redact_text(f"as_of does not hold for {', '.join(map(name_of, requirements))[:200]}. {why}")]
        return resolution["packages"], resolution["warnings"]


def note_limits(folder: Path, day: str, versions: Mapping[str, str]) -> None:
    """The folder may have later releases too, for other entries. A host's pip is kept from those."""
    path = folder / supplies.limits_file(day)
    limits = dict(line.split("<=") for line in (read_text(path) or "").splitlines())
    for name, version in versions.items():
        limits[name] = max(Version(version).public, limits.get(name, "0.dev0"), key=Version)
    write_text(path, "".join(f"{name}<={version}\n" for name, version in sorted(limits.items())), durable=False)
