"""Loads a library in a process of its own, to learn which file the loader picks and what version that is."""

from __future__ import annotations

import glob
import json
import os
import re
import sys
from pathlib import Path
from typing import Iterator, Mapping, NamedTuple

from ..._base.files import read_text
from ..._base.process import Argument, query

# None of these calls needs a GPU or a driver.
REPORT = """
import ctypes, json, os

def report(name, function_name):
    library = ctypes.CDLL(name)
    function, value = getattr(library, function_name), ctypes.c_int()
    if function_name == "cublasGetProperty":
        version = [function(field, ctypes.byref(value)) or value.value for field in range(3)]
    else:
        code = (function(ctypes.byref(value)) or value.value) if function_name == "ncclGetVersion" else function()
        major, rest = divmod(code, 10000 if code >= 10000 else 1000)
        version = [major, *divmod(rest, 100)]
    if hasattr(library, "getInferLibBuildVersion"):
        version.append(library.getInferLibBuildVersion())
    place = (ctypes.c_char_p * 4)()
    ctypes.CDLL("libdl.so.2").dladdr(function, place)
    return [os.fsdecode(place[0]), ".".join(map(str, version))]
"""
_LOAD = REPORT + "\nimport sys\nprint('loaded:', json.dumps(report(*sys.argv[1:])))"
_SETTINGS = (
    "/etc/environment",
    "/etc/profile",
    "/etc/profile.d/*.sh",
    "/etc/bash.bashrc",
    "/etc/bashrc",
    "~/.profile",
    "~/.bash_profile",
    "~/.bashrc",
)


class Loaded(NamedTuple):
    path: str
    version: str


def command(name: Argument, function: str) -> list[str]:
    return [sys.executable, "-ISB", "-c", _LOAD, str(name), function]


def parse(output: str) -> Loaded | None:
    match = re.search(r"^loaded: (.*)$", output, re.MULTILINE)
    return Loaded(*json.loads(match.group(1))) if match else None


def picks(name: str, function: str, env: Mapping[str, str]) -> Loaded | None:
    return parse(query(command(name, function), env, timeout=120).output)


def login_environment(env: Mapping[str, str]) -> dict[str, str]:
    """`env`, with the loader's variables as a login shell would leave them."""
    script = 'printf "\\nLD_LIBRARY_PATH=%s\\nLD_PRELOAD=%s\\n" "$LD_LIBRARY_PATH" "$LD_PRELOAD"'
    output = query(["bash", "-lc", script], env).output
    return {**env, **dict(re.findall(r"^(LD_LIBRARY_PATH|LD_PRELOAD)=(.*)$", output, re.MULTILINE))}


def visible(stem: str, env: Mapping[str, str]) -> list[str]:
    """Every `<stem>.so.<major>` on LD_LIBRARY_PATH or in the loader's cache."""
    found = [str(path) for folder in _entries("LD_LIBRARY_PATH", env) for path in Path(folder).glob(f"{stem}.so.*")]
    found += re.findall(r" => (/.*)$", query(["/sbin/ldconfig", "-p"], env).output, re.MULTILINE)
    return [path for path in dict.fromkeys(found) if re.search(rf"/{stem}\.so\.\d+$", path) and os.path.exists(path)]


def why(path: str, env: Mapping[str, str]) -> str:
    """What leads the loader to this file, as a clause."""
    folder = os.path.dirname(path)
    for variable, place in (("LD_PRELOAD", path), ("LD_LIBRARY_PATH", folder)):
        for entry in _entries(variable, env):
            if os.path.realpath(entry) == os.path.realpath(place):
                setter = next(_files_with(_SETTINGS, rf"^[^#\n]*{variable}=.*{re.escape(entry)}"), None)
                return f"{variable} has {entry}" + (f", which {setter} puts there" if setter else "")
    package = re.search(r"/(?:site|dist)-packages/([^/]+)/", path)
    if package:
        return f"the Python package {package.group(1)} carries it"
    listing = next(_files_with(("/etc/ld.so.conf", "/etc/ld.so.conf.d/*.conf"), rf"^{re.escape(folder)}/?\s*$"), None)
    return f"{listing} lists {folder}" if listing else f"{folder} is in the loader's cache or its default path"


def _entries(variable: str, env: Mapping[str, str]) -> list[str]:
    return [entry for entry in re.split("[: ]" if variable == "LD_PRELOAD" else "[:;]", env.get(variable, "")) if entry]


def _files_with(patterns: tuple[str, ...], line: str) -> Iterator[str]:
    for pattern in patterns:
        for path in sorted(glob.glob(os.path.expanduser(pattern))):
            if re.search(line, read_text(path) or "", re.MULTILINE):
                yield path
