"""Reads an entry of `gpufleet_pip` that names a file: a requirements.txt, a pylock.toml or a project."""

from __future__ import annotations

import os
import re
from dataclasses import asdict

from ansible import constants

from ....module_utils._base.errors import StackError
from ....module_utils._base.options import Args
from ....module_utils._base.prefix import host_path
from ....module_utils._net import network
from ..._packages import program
from ..._packages.inputs import project, pylock, requirements_file
from ..._packages.needs import PipNeed
from ..._planning.context import Context
from ..._transport.store import Store

_SOURCES = ("packages", "requirements", "project")
_PYLOCK = re.compile(r"pylock(\.[^.]+)?\.toml")


def need_of(args: Args, python: str, context: Context) -> PipNeed:
    """What the entry says itself goes over what its file says."""
    given = [name for name in _SOURCES if args[name] is not None]
    if len(given) != 1:
        message = f"An entry has {' and '.join(given) or 'no packages'}."
        raise StackError("bad-value", message, "Give each entry one of name, requirements and project.")
    if (args["extras"] or args["groups"]) and not (
        args["project"] or _PYLOCK.fullmatch(os.path.basename(args["requirements"] or ""))
    ):
        raise StackError("bad-value", "extras and groups are a project's.", "Name it in project, or write NAME[EXTRA].")
    need = PipNeed(list(args["packages"])) if given == ["packages"] else _read_file(args, given[0], python, context)
    need.for_target, need.dependencies, need.pre = (
        True,
        need.dependencies and args["dependencies"],
        need.pre or args["pre"],
    )
    need.index_url, need.extra_index_url = (
        args["index_url"] or need.index_url,
        [*need.extra_index_url, *args["extra_index_url"]],
    )
    need.variables.update({name: str(value) for name, value in (args["env"] or {}).items()})
    return need


def _read_file(args: Args, option: str, python: str, context: Context) -> PipNeed:
    path = context.declaration.find_file(args[option])
    path = path / "pyproject.toml" if option == "project" and path.is_dir() else path
    if not path.is_file():
        raise StackError("source-missing", f"The controller has no file {path}.", f"Correct {option}.")
    store, selected = host_path(context.declaration.settings["store"]), (args["extras"] or [], args["groups"] or [])

    def read() -> Args:
        uv = program.find(store, network.environment(os.environ, args, None, store))
        if _PYLOCK.fullmatch(path.name):
            return asdict(pylock.read(path, uv, python, context.facts["arch"], *selected))
        return asdict(project.read(path, *selected) if path.suffix == ".toml" else requirements_file.read(path, uv))

    # Every role plans again for every host.
    subject = [str(path), python, context.facts["arch"], selected]
    return PipNeed(**Store(constants.DEFAULT_LOCAL_TMP, None, lambda message: None).once_a_run(subject, read))
