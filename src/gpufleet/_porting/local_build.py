"""One `build_wheel` on this machine, for a source as people name it."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from .._collection import REQUIREMENT, Catalog, StackError, normal_name, redact_text
from ..fleet import Fleet
from ..results import Result
from . import ansible_yaml, declared

_ARCHIVE = re.compile(r"(?:.*/)?([^/]+?)(?:-v?\d[^/]*)?\.(?:tar(?:\.\w+)?|tgz|zip)")
_GIT = re.compile(
    r"(?:git\+)?(?P<url>(?:\w+://[^/]*/|\w+@[\w.-]+:)[^@]*?(?P<name>[^/:@]+?)(?:\.git)?)/?(?:@(?P<ref>.+))?"
)


def source_options(source: str, catalogs: Sequence[Path], is_git: bool = False) -> dict[str, Any]:
    """`name`, and the options of build_wheel that say where the source is."""
    path, archive = Path(source).expanduser(), _ARCHIVE.fullmatch(source)
    if path.is_dir():
        folder = path.resolve()
        name = declared.read(folder).name or folder.name
        return {"name": name, "git" if is_git else "path": str(folder), "remote_src": True}
    if path.is_file() and archive:
        return {"name": archive[1], "sdist": str(path.resolve())}
    if path.is_file() and path.suffix in (".yml", ".yaml"):
        return {
            "name": path.resolve().parent.name if path.stem == "recipe" else path.stem,
            "recipe": str(path.resolve()),
        }
    if archive and "://" in source:
        return {"name": archive[1], "sdist": source}
    if git := _GIT.fullmatch(source):
        return {"name": git["name"], "git": git["url"], "ref": git["ref"]}
    requirement = REQUIREMENT.fullmatch(source.strip())
    if not requirement or archive or path.is_file() or path.suffix in (".yml", ".yaml", ".whl"):
        remedy = "Give a source folder, an sdist, a git address, a recipe, or NAME==VERSION."
        raise StackError("source-missing", f"{redact_text(source)} is no source that can be built.", remedy)
    name, version = requirement.groups()
    if normal_name(name) in Catalog(catalogs).entries("recipe"):
        return {"name": name, "version": version}
    return {"name": name, "sdist": source.strip()}


def run(fleet: Fleet, options: Mapping[str, Any], toolkit: Mapping[str, object] | None = None) -> Result:
    """`toolkit` has the options of a `cuda_toolkit` task that comes first."""
    given = {name: value for name, value in options.items() if value not in (None, [], {})}
    tasks = [{"name": "Get a CUDA toolkit", "gpufleet.stack.cuda_toolkit": toolkit}] if toolkit else []
    tasks.append({"name": f"Build {options['name']}", "gpufleet.stack.build_wheel": given})
    with tempfile.TemporaryDirectory(prefix="gpufleet-") as folder:
        playbook = Path(folder, "build.yml")
        playbook.write_text(ansible_yaml.dump([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
        return fleet.run(playbook)


def enter_shell(tree: str) -> NoReturn:
    """Without start-up files, which would put conda or another stack in front of the build's own PATH."""
    script = '. "$0/build-env.sh" && PS1="(build) \\w\\$ " exec bash --norc'
    os.execvp("sh", ["sh", "-c", script, tree])
