"""A host's system packages, as a small repository."""

from __future__ import annotations

from pathlib import Path

from .._collection import HostSurvey, Package, Repository, StackError, fetcher, write_text
from .fetching import Fetching


def fetch(fetching: Fetching, survey: HostSurvey, scratch: Path) -> dict[str, list[str]]:
    """Fills `scratch/packages`, and returns what that covers."""
    wanted = survey.wanted("system")
    covered: list[str] = []
    with survey.session(wanted[0][0], fetching.progress) as session:
        try:
            manager = fetcher(session, scratch, survey.system, survey.package_files)
        except StackError as error:
            if any(each.wanted for _, each in wanted):
                raise
            fetching.warnings.append(f"{error.message} {survey.name} has its system packages, so they are left out.")
            return {}
        for step, each in wanted:
            if each.options["apt_pin"]:
                write_text(manager.root / "etc/apt/preferences.d/00-gpufleet-bundle", each.options["apt_pin"])
            for name, repository in each.options["repositories"].items():
                manager.add_repository(
                    Repository(**repository), fetching.obtain(survey, step, step.artifacts[name]).path
                )
        for _, each in wanted:
            names = [*each.wanted, *each.options["installed"]]
            if each.wanted:
                manager.fetch(list(map(Package.parse, each.wanted)), for_any_host=False)
            try:
                manager.fetch(list(map(Package.parse, names)), for_any_host=True)
                covered += names
            except StackError as error:
                fetching.warnings.append(f"{error.message} So the bundle has only what {survey.name} lacks now.")
                covered += each.wanted
        manager.index()
    return {wanted[0][1].profile: sorted(set(covered))}
