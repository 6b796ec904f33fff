"""Every address that a run would contact, for a firewall request."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable, Iterator
from typing import TypedDict

from .._collection import HostSurvey, Packages, SurveyedStep, addresses, finding, main_index, redact_text
from ..hostlist import fold
from . import conda_packages, python_packages

_CAVEAT = (
    "A server may redirect, an index may keep its files on another host, a repository may name submodules,"
    " and a source may name more downloads. Those cannot be known without contacting them."
)


Address = TypedDict("Address", {"address": str, "hosts": list[str], "for": list[str]})


def listed(surveys: Iterable[HostSurvey]) -> list[Address]:
    """Each address once, without credentials, with the hosts and components that it serves."""
    found: dict[str, dict[str, dict[str, None]]] = {}
    for survey in surveys:
        for step in () if survey.settings["bundle"] else survey.steps:
            for address in _of_step(survey, step):
                entry = found.setdefault(re.sub(r"(?<=://)\*+@", "", redact_text(address)), {"hosts": {}, "for": {}})
                entry["hosts"][survey.name] = entry["for"][step.component] = None
    return [
        {"address": address, "hosts": list(entry["hosts"]), "for": list(entry["for"])}
        for address, entry in sorted(found.items())
    ]


def as_text(entries: list[Address]) -> str:
    lines = [f"{each['address']}  ({', '.join(each['for'])}; {fold(each['hosts'])})" for each in entries]
    return "\n".join([*lines, "", _CAVEAT]) if lines else "This run would contact no address."


def _of_step(survey: HostSurvey, step: SurveyedStep) -> list[str]:
    origins = [artifact.source for artifact in step.artifacts.values() if artifact.place == "url"]
    sources = step.build.sources() if step.build else []
    family = step.build.family() if step.build else ()
    downloads = [each.source for spec in family for each in finding.find(spec, None, survey.system["arch"])]
    origins += [each.location for each in downloads if each.kind == "archive" and "://" in each.location]
    sources += downloads
    origins += [each.location for each in sources if each.kind == "git" and re.match(r"[^/]+:", each.location)]
    direct = [url for packages in step.packages for url in _of_packages(survey, step, packages)]
    found = [*(url for origin in origins for url in addresses(origin, step.args.get("mirrors"))), *direct]
    relays = [(step.args.get("proxy") or {}).get("url"), survey.settings["store_url"]] if found else []
    return list(filter(None, [*found, *relays, step.args.get("publish")]))


def _of_packages(survey: HostSurvey, step: SurveyedStep, packages: Packages) -> Iterator[str]:
    if packages.kind == "system":
        own = [each["url"] for each in packages.options["repositories"].values()]
        for url in (*_package_sources(survey), *own) if packages.wanted else ():
            yield from addresses(url.rstrip("/") + "/", step.args.get("mirrors"))
        return
    with survey.session(step, lambda message: None) as session:
        if packages.kind == "conda":
            yield from conda_packages.addresses(session, packages)
            return
        declared = python_packages.indexes(session, packages)
    yield declared.get("PIP_INDEX_URL") or main_index(survey.pip)
    yield from (declared.get("PIP_EXTRA_INDEX_URL") or survey.pip.get("extra-index-url", "")).split()
    yield from (url for url in survey.pip.get("find-links", "").split() if url.startswith("http"))
    yield from (match[1] for text in packages.wanted if (match := re.search(r"@\s*(\S+)", text)))


def _package_sources(survey: HostSurvey) -> Iterator[str]:
    for name, content in survey.package_files.items():
        text = re.sub(r"(?m)#.*", "", base64.b64decode(content).decode("utf-8", "replace"))
        entries = re.split(r"\n(?=\[)|\n\n", text) if name.endswith((".list", ".sources", ".repo")) else []
        for entry in entries:
            if not re.search(r"(?im)^enabled\s*[=:]\s*(0|no|false)", entry):
                yield from re.findall(r"https?://[^\s,\]]+", entry)
