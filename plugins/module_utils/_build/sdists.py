"""Finds a source distribution on a package index. pip cannot fetch one without running its build."""

from __future__ import annotations

import re
from typing import Iterator, Mapping

from .._base.errors import StackError
from .._base.names import normal_name
from .._base.versions import fields
from .._net import index
from .._net.download import file_name
from .._net.index import Link

REQUIREMENT = re.compile(r"([A-Za-z0-9][\w.-]*?)(?:\s*==\s*v?([\w.!+-]+))?")
_SDIST = re.compile(r"(.+)-(\d[^-]*)\.(?:tar\.gz|tgz|tar\.bz2|tar\.xz|zip)")
_FINAL_RELEASE = re.compile(r"[\d.]+(?:post\d+)?")


def find(
    requirement: str,
    settings: Mapping[str, str],
    env: Mapping[str, str],
    mirrors: Mapping[str, list[str]] | None,
    pin: str | None = None,
    python: str = "",
) -> Link:
    """The sdist of `name==version`, or a bare name's newest one for `python`. One with the hash `pin` goes first."""
    match = REQUIREMENT.fullmatch(requirement)
    assert match
    name, version = normal_name(match.group(1)), match.group(2)
    offered: dict[Link, str] = {}
    failures = []
    for page in index.project_pages(name, settings):
        try:
            offered.update(_sdists(name, index.links(page, env, mirrors)))
        except StackError as error:
            failures.append(error)

    def fits(link: Link) -> bool:
        if version:
            return _spelling(offered[link]) == _spelling(version)
        return is_pinned(link) or bool(_FINAL_RELEASE.fullmatch(offered[link]) and not link.yanked)

    def is_pinned(link: Link) -> bool:
        return bool(pin) and link.sha256 == pin

    matching = list(filter(fits, offered))
    fitting = [link for link in matching if link.supports(python) or is_pinned(link)]
    if fitting:
        return max(fitting, key=lambda link: (is_pinned(link), _order(offered[link])))
    if failures:
        raise failures[0]
    if matching:
        needed = max(matching, key=lambda link: _order(offered[link])).requires_python
        message = f"{requirement} needs Python {needed}, and is to be built for {python}."
        raise StackError("wrong-python", message, "Choose another release, or another Python.")
    newest = sorted(set(offered.values()), key=_order)[-8:]
    remedy = f"It has sdists of {', '.join(newest)}." if newest else "Check the name and gpufleet_indexes, or use git."
    raise StackError("sdist-not-found", f"The package index has no source distribution of {requirement}.", remedy)


def _sdists(name: str, links: list[Link]) -> Iterator[tuple[Link, str]]:
    """Each with its version."""
    for link in links:
        match = _SDIST.fullmatch(file_name(link.url))
        if match and normal_name(match.group(1)) == name:
            yield link, match.group(2)


def _spelling(version: str) -> str:
    return re.sub(r"(\.0+)+$", "", version.lower())


def _order(version: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    return fields(version), fields(version.partition("post")[2])
