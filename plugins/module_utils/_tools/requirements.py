"""What a Python has installed, and whether that meets requirements."""

from __future__ import annotations

import email.parser
import importlib.metadata
import json
from pathlib import Path
from typing import Iterable, Mapping, NamedTuple, TypedDict

from .._base.files import read_text, write_text
from .._base.names import normal_name
from .._base.process import query
from .._runtime.session import Session, command_error

_PATH = "import sys; print(*sys.path, sep='\\n')"
# Markers are the interpreter's own to judge, and its pip brings the library for that.
_WALK = """
import json, re, sys
from pip._vendor.packaging.requirements import Requirement
installed, pending = json.load(open(sys.argv[1]))
seen, unmet = set(), []
while pending:
    by, text, extra = pending.pop()
    try:
        requirement = Requirement(text)
        if requirement.marker and not requirement.marker.evaluate({"extra": extra}):
            continue
        name = re.sub(r"[-_.]+", "-", requirement.name).lower()
        found = installed.get(name)
        if not found or (requirement.specifier and not requirement.specifier.contains(found["version"], True)):
            unmet.append([by, name, requirement.name + str(requirement.specifier), found and found["version"]])
    except ValueError:
        continue
    for extra in ("", *requirement.extras) if found else ():
        if (name, extra) not in seen:
            seen.add((name, extra))
            pending += [[name, each, extra] for each in found["requires"]]
print(json.dumps([sorted({name for name, extra in seen}), unmet]))
"""


class Installed(TypedDict):
    version: str
    requires: list[str]


class Unmet(NamedTuple):
    by: str
    """Empty for what was asked for."""
    name: str
    requirement: str
    found: str | None

    def __str__(self) -> str:
        found = f"{self.name} is {self.found}" if self.found else f"{self.name} is not installed"
        return f"{self.by or 'The stack'} needs {self.requirement}, and {found}"


def search_path(python: str, env: Mapping[str, str]) -> list[str]:
    return query([python, "-I", "-c", _PATH], env).output.splitlines()


def installed(python: str, env: Mapping[str, str]) -> dict[str, Installed]:
    """Also what a venv sees in its base, where vendors' images keep their packages."""
    found: dict[str, Installed] = {}
    for folder in (each for path in search_path(python, env) for each in sorted(Path(path).glob("[!~]*-info"))):
        text = next(filter(None, map(read_text, (folder / "METADATA", folder / "PKG-INFO", folder))), "")
        fields = email.parser.HeaderParser().parsestr(text.partition("\n\n")[0])
        if fields["Name"] and fields["Version"]:
            requires = fields.get_all("Requires-Dist") or []
            if (folder / "requires.txt").exists():
                requires = importlib.metadata.Distribution.at(folder).requires or []
            found.setdefault(
                normal_name(str(fields["Name"])),
                {"version": str(fields["Version"]), "requires": list(map(str, requires))},
            )
    return found


def walk(session: Session, python: str, requirements: Iterable[str]) -> tuple[list[str], list[Unmet]]:
    """The installed packages that these requirements lead to, and what is not met on the way."""
    with session.scratch() as folder:
        question = [installed(python, session.env), [["", text, ""] for text in requirements]]
        write_text(folder / "asked.json", json.dumps(question), 0o600, durable=False)
        done = query([python, "-IB", "-c", _WALK, folder / "asked.json"], session.env, timeout=300)
    if done.status:
        raise command_error(f"Reading what the packages of {python} require", done)
    reached, unmet = json.loads(done.output.splitlines()[-1])
    return reached, list(dict.fromkeys(Unmet(*each) for each in unmet))
