"""A requirements.txt. uv reads the requirements, and does not tell the options and hashes beside them."""

from __future__ import annotations

import collections
import os
import re
import tempfile
from pathlib import Path

from ....module_utils._base.errors import StackError
from ....module_utils._base.redact import redact_text
from ....module_utils._facts.distributions import name_of
from ....module_utils._tools import requirement_files
from .. import needs, program, toml
from ..needs import PipNeed

_PIPS_SETTINGS = ("--no-index", "--trusted-host", "--only-binary", "--no-binary")
_PROJECT = '[project]\nname = "gpufleet-entry"\nversion = "0"\nrequires-python = ">=3"\n'


def read(path: Path, uv: str) -> PipNeed:
    need, by_name = PipNeed([]), collections.defaultdict(list)
    # uv says what is wrong with an included file that is missing or garbled.
    for file, line in requirement_files.lines(path, expand=os.path.expandvars):
        option, value = requirement_files.option(line)
        if option:
            _add_option(need, option, value, file, uv)
            continue
        by_name[name_of(line)].append(requirement_files.without_options(line))
        if hashes := re.findall(r"--hash[= ]sha256:(\w+)", line):
            need.hashes.setdefault(name_of(line), []).extend(hashes)
            need.closed_by = path.name
    # Of several lines for one package, uv tells only the last.
    repeated = {name: lines for name, lines in by_name.items() if name and lines[1:]}
    need.requirements = [line for text in _requirements(path, uv) for line in repeated.get(name_of(text), [text])]
    return need


def _requirements(path: Path, uv: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pyproject.toml").write_text(_PROJECT)
        program.read_with(uv, ["add", f"--project={folder}", "--frozen", "--raw", f"--requirements={path}"], path)
        return [
            os.path.expandvars(each)
            for each in toml.read(Path(folder, "pyproject.toml"))["project"].get("dependencies", ())
        ]


def _add_option(need: PipNeed, name: str, value: str, file: Path, uv: str) -> None:
    if name == "--editable":
        remedy = "Declare it in gpufleet_wheels with editable: true, or install it by hand: it is carried over."
        raise StackError(
            "bad-value", f"{file} has the editable {redact_text(value)}, which gpufleet_pip does not install.", remedy
        )
    if name == "--constraint":
        need.constraints += needs.as_constraints(_requirements(file.parent / value, uv))
    elif name == "--index-url":
        need.index_url = value
    elif name == "--extra-index-url":
        need.extra_index_url = [*need.extra_index_url, value]
    elif name == "--find-links":
        need.links.append(value if "://" in value else str(file.parent / os.path.expanduser(value)))
    elif name == "--pre":
        need.pre = True
    elif name in _PIPS_SETTINGS:
        variable = "PIP_" + name[2:].upper().replace("-", "_")
        need.variables[variable] = ("," if "binary" in name else " ").join(
            filter(None, [need.variables.get(variable), value or "1"])
        )
