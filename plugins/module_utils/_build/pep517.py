"""Calls a project's build backend, as PEP 517 and PEP 660 describe."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, TypedDict, cast

from .._base.errors import StackError
from .._base.files import read_text, remove
from .._base.process import query
from .._runtime.session import Session
from .._tools import pip

BuildSystem = TypedDict("BuildSystem", {"requires": "list[str]", "build-backend": str, "backend-path": "list[str]"})
_LEGACY: BuildSystem = {
    "requires": ["setuptools>=40.8.0"],
    "build-backend": "setuptools.build_meta:__legacy__",
    "backend-path": [],
}
# Before Python 3.11, the only TOML reader at hand is pip's, which was `toml` until pip 21.1.
_READ_TABLE = """
import importlib, json, sys
for name in ("tomllib", "pip._vendor.tomli", "pip._vendor.toml"):
    try:
        toml = importlib.import_module(name)
        break
    except ImportError:
        pass
else:
    sys.exit(3)
with open(sys.argv[1], encoding="utf-8") as stream:
    print(json.dumps(toml.loads(stream.read()).get("build-system", {})))
"""
_NO_READER = 3
REFUSAL = "gpufleet takes no prebuilt wheel"
_CALL_HOOK = """
import functools, importlib, json, os, re, sys, urllib.error

def refuse_own_wheel(event, arguments):
    if event in ("urllib.Request", "http.client.send", "subprocess.Popen", "os.system"):
        address = re.search(call["refused"], repr(arguments), re.IGNORECASE)
        if address:
            with open(call["answer"] + ".refused", "w") as stream:
                stream.write(address.group(1))
            # As if there were none, which is when such a project compiles.
            raise urllib.error.HTTPError(address.group(1), 404, call["refusal"], {}, None)

if __name__ == "__main__":  # A backend's multiprocessing may import this file again.
    call = json.loads(sys.argv[1])
    if call["refused"]:
        sys.addaudithook(refuse_own_wheel)
    sys.path[:1] = [os.path.abspath(folder) for folder in call["path"]]
    module, _, inner = call["backend"].partition(":")
    backend = functools.reduce(getattr, filter(None, inner.split(".")), importlib.import_module(module))
    if not hasattr(backend, call["hook"]) and call["hook"].startswith("build"):
        sys.exit("error: the build backend %s has no %s" % (call["backend"], call["hook"]))
    result = getattr(backend, call["hook"], lambda *arguments: [])(*call["arguments"])
    with open(call["answer"], "w") as stream:
        json.dump(result, stream)
"""


def is_project(folder: Path) -> bool:
    return any((folder / name).is_file() for name in ("setup.py", "pyproject.toml"))


def build_system(session: Session, project: Path, python: str) -> BuildSystem:
    """The table `build-system`, with the defaults that pip applies."""
    settings = project / "pyproject.toml"
    if not settings.is_file():
        return _LEGACY
    done = query([python, "-I", "-c", _READ_TABLE, settings], session.env, timeout=300)
    if done.status == _NO_READER:
        done = query([pip.any_python(session), "-I", "-c", _READ_TABLE, settings], session.env, timeout=300)
    if done.status:
        reason = done.output.strip().rpartition("\n")[2]
        raise StackError("bad-project", f"The project's pyproject.toml cannot be read: {reason}", "Correct it.")
    table = json.loads(done.output.splitlines()[-1])
    if "build-backend" not in table:
        table["requires"] = [*table.get("requires", ()), *_LEGACY["requires"]]
    return cast(BuildSystem, {**_LEGACY, "requires": [], **table})


def hook_command(
    python: str, system: BuildSystem, hook: str, arguments: list[Any], answer: Path, refused: str | None = None
) -> list[str]:
    """A command that calls a hook, and leaves what that returns in `answer`, beside which its script is written.

    The backend cannot download a wheel of the package `refused`. `refused_wheel` tells whether it tried.
    """
    script = answer.with_name("call_backend.py")
    script.write_text(_CALL_HOOK)
    name = "[-_.]".join(map(re.escape, (refused or "").split("-")))
    own_wheel = refused and rf"(?:https?://\S*|GET \S*)/({name}-\d[^/\s]*\.whl)"
    call: dict[str, object] = {
        "backend": system["build-backend"],
        "path": system["backend-path"],
        "answer": str(answer),
    }
    call.update(hook=hook, arguments=arguments, refused=own_wheel, refusal=REFUSAL)
    return [python, "-u", str(script), json.dumps(call)]


def refused_wheel(answer: Path) -> str | None:
    """Tells it once."""
    note = answer.with_name(f"{answer.name}.refused")
    name = read_text(note)
    remove(note)
    return name
