"""Checks that the packages of a Python have what they require."""

from __future__ import annotations

import re
from typing import Collection, Iterable

from .._base.errors import StackError
from .._facts.distributions import name_of
from .._runtime.checks import Check, passed
from .._runtime.session import Session
from .._state import python_packages
from .._tools import requirements


def check(session: Session, python: str, site: str, roots: Iterable[str], forced: Iterable[str] = ()) -> Check:
    """A version that is declared, `forced` or built by gpufleet stands whatever a package asks for."""
    in_site = python_packages.receipts_in(session.prefix, site)
    declared = (text for each in in_site if each.component == "pip" for text in each.inputs.values())
    chosen = {*forced, *(name_of(text) for text in declared if names_version(text))}
    chosen.update(name for each in in_site for name in python_packages.built(each))
    reached, unmet = requirements.walk(session, python, roots)
    broken = [each for each in unmet if each.by and not (each.found and each.name in chosen)]
    if broken:
        remedy = f"Choose releases that agree, or force a version of {broken[0].name} in a later entry of gpufleet_pip."
        raise StackError("pip-conflict", f"{'; '.join(map(str, broken[:6]))}.", remedy)
    overruled = "".join(f"; {each}, as declared" for each in unmet if each.by)
    return passed("requirements", f"those of {len(reached)} packages are met{overruled}")


def names_version(requirement: str) -> bool:
    return bool(re.search(r"[<>=@]", requirement.partition(";")[0]))


def warn_of_others(session: Session, python: str, changed: Collection[str]) -> None:
    """A package that a user added does not hold up the declaration, but they should know."""
    unmet = requirements.walk(session, python, requirements.installed(python, session.env))[1] if changed else []
    for each in (each for each in unmet if each.name in changed):
        session.warn(f"{each}.")
