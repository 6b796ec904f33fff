"""A project's pyproject.toml: the packages that it names. uv reads the file again, for their indexes and limits."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ....module_utils._base.errors import StackError
from ....module_utils._base.names import normal_name
from ....module_utils._base.options import Args
from ....module_utils._base.redact import redact_text
from ....module_utils._facts.distributions import name_of
from ..._config.inputs import did_you_mean
from .. import needs, toml
from ..needs import PipNeed

with contextlib.suppress(ImportError):  # ansible-core brings it, but not into its sanity test of imports.
    from packaging.requirements import InvalidRequirement, Requirement


def read(path: Path, extras: Sequence[str], groups: Sequence[str]) -> PipNeed:
    document = toml.read(path)
    project, settings = document.get("project", {}), document.get("tool", {}).get("uv", {})
    if "dependencies" in project.get("dynamic", ()) or not (project or groups):
        message = f"{path} does not list its dependencies under [project]."
        raise StackError("bad-value", message, "Name the file that lists them in requirements, or export them to one.")
    tables = {"extra": project.get("optional-dependencies", {}), "group": document.get("dependency-groups", {})}
    seen: set[tuple[str, str]] = set()

    def table(kind: str, name: str) -> Iterator[Requirement]:
        known = {normal_name(key): value for key, value in tables[kind].items()}
        if normal_name(name) not in known:
            raise StackError("unknown-key", f"{path} has no {kind} {name}.", did_you_mean(name, known))
        if (kind, name) not in seen:
            seen.add((kind, name))
            yield from expanded(known[normal_name(name)])

    def expanded(entries: Iterable[str | Mapping[str, str]]) -> Iterator[Requirement]:
        for entry in entries:
            if not isinstance(entry, str):
                yield from table("group", entry["include-group"])
            elif name_of(entry) == normal_name(project.get("name", "")):
                yield from (each for extra in sorted(_parsed(entry, path).extras) for each in table("extra", extra))
            else:
                yield _parsed(entry, path)

    found = [*expanded(project.get("dependencies", ()))]
    found += [
        each for kind, names in (("extra", extras), ("group", groups)) for name in names for each in table(kind, name)
    ]
    sources = {normal_name(name): each for name, each in settings.get("sources", {}).items()}
    need = PipNeed([_with_source(each, sources.get(normal_name(each.name)), path) for each in found])
    indexes = settings.get("index", ())
    need.index_url = next((each["url"] for each in indexes if each.get("default")), None)
    need.extra_index_url = [each["url"] for each in indexes if not (each.get("default") or each.get("explicit"))]
    need.project_indexes = [each["url"] for each in indexes if each.get("explicit")]
    need.constraints = needs.as_constraints(settings.get("constraint-dependencies", ()))
    if settings:
        selected = [*(f"--extra={name}" for name in extras), *(f"--group={path}:{name}" for name in groups)]
        need.project = [*([str(path)] if project else []), *selected]
    return need


def _parsed(text: str, path: Path) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement:
        raise StackError(
            "bad-value", f"{path} has {redact_text(text)!r}, which is not a requirement.", "Correct it."
        ) from None


def _with_source(requirement: Requirement, source: Args | list[Args] | None, path: Path) -> str:
    """One from git, an address or a folder must not be taken from an index in its place."""
    sources = [each for each in (source if isinstance(source, list) else [source]) if each and "index" not in each]
    if not sources:
        return str(requirement)
    if isinstance(source, list) or not sources[0].keys() & {"git", "url", "path"} or sources[0].get("editable"):
        message = f"{path} takes {requirement.name} from a workspace, an editable folder or several sources."
        raise StackError(
            "bad-value",
            message,
            "Declare that package in gpufleet_wheels, and export the others to a requirements file.",
        )
    [own] = sources
    ref = next((f"@{own[key]}" for key in ("rev", "tag", "branch") if key in own), "")
    address = (
        f"git+{own['git']}{ref}" if "git" in own else own.get("url") or (path.parent / own["path"]).resolve().as_uri()
    )
    requirement.url = address + (f"#subdirectory={own['subdirectory']}" if "subdirectory" in own else "")
    requirement.specifier = type(requirement.specifier)()
    return str(requirement)
