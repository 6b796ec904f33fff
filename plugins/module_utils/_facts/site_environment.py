"""The environment that a site's scripts and environment modules give, in a shell that is not a login shell."""

from __future__ import annotations

import difflib
import glob
import re
import shutil
from typing import Mapping, NamedTuple, Sequence

from .._base.errors import StackError
from .._base.prefix import host_path
from .._base.process import query

_SEPARATOR = "\0gpufleet\0"
_THEN_SHOW = r"""
_gpufleet_status=$?; printf '\0gpufleet\0'; /usr/bin/env -0; exit $_gpufleet_status
"""
# Each script sees no arguments, as when a person sources it.
_SOURCE = """
_gpufleet_source() { _gpufleet_script=$1; shift; . "$_gpufleet_script"; }
for _gpufleet_each do _gpufleet_source "$_gpufleet_each" 2>&1; set +eu; done"""
# Some releases report a failure only through the status of the code that they print.
_MODULE = """
exec 2>&1; _gpufleet_code=$("$@") && eval "$_gpufleet_code" """
_SHELLS_OWN = ("_", "SHLVL", "PWD", "OLDPWD")
_INIT_SCRIPTS = ("/usr/share/lmod/lmod/init/profile", "/usr/share/[Mm]odules/init/sh")
_MODULE_SETTINGS = re.compile(r"MODULEPATH(_ROOT)?|MODULESHOME|MODULERCFILE|(MODULES|LMOD)_(?!LM|FAMILY)\w+")
_VERBS = ("load", "unload", "use", "purge")
_MODULES_SHOWN = 30


class _Outcome(NamedTuple):
    status: int
    messages: str
    environment: dict[str, str] | None
    """None if the shell ended early."""


def load(base: Mapping[str, str], scripts: Sequence[str] | None, modules: Sequence[str] | None) -> dict[str, str]:
    environment = dict(base)
    if scripts:
        environment = _after_scripts(environment, [str(host_path(script)) for script in scripts])
    if modules:
        environment = _after_modules(environment, [command for entry in modules for command in commands_of(entry)])
    return environment


def commands_of(entry: str) -> list[list[str]]:
    """`NAME` loads and `-NAME` unloads, as with `ml`. `load`, `unload`, `use` and `purge` are as with `module`."""
    words = re.sub(r"^\s*module\s+(?=\S)", "", entry).split()
    if words[:1] == ["use"] and words[1:]:
        return [["use", str(host_path(entry.split("use", 1)[1].strip()))]]
    if words == ["purge"]:
        return [words]
    if words[1:] and words[0] in _VERBS:
        commands = [[words[0], name] for name in words[1:]]
    else:
        commands = [["unload", word[1:]] if word.startswith("-") else ["load", word] for word in words]
    if any(verb == "purge" or not name or name.startswith("-") for verb, name in commands):
        remedy = "Write NAME to load, -NAME to unload, use FOLDER, or purge."
        raise StackError("bad-value", f"environment_modules: {entry!r} cannot be read.", remedy)
    return commands


def _after_scripts(environment: Mapping[str, str], scripts: list[str]) -> dict[str, str]:
    for script in scripts:
        if not host_path(script).is_file():
            raise StackError(
                "environment-script", f"The environment script {script} does not exist.", "Correct environment_scripts."
            )
    done = _shell(_SOURCE, scripts, environment)
    if done.environment is None:
        raise StackError(
            "environment-script",
            f"Sourcing {', '.join(scripts)} ended the shell with status {done.status}: {done.messages[-500:]}",
            "Correct the script, or take it out of environment_scripts.",
        )
    return done.environment


def _after_modules(environment: dict[str, str], commands: list[list[str]]) -> dict[str, str]:
    environment = _with_module_system(environment)
    program = _module_program(environment)
    if not program:
        raise StackError(
            "environment-module",
            "This host has neither Environment Modules nor Lmod, even in a login shell.",
            "Name the script that sets it up in environment_scripts, or drop environment_modules.",
        )
    asked_for: set[str] = set()
    for command in commands:
        done = _shell(_MODULE, [program, "sh", *command], environment)
        before, after = _loaded(environment), _loaded(done.environment or {})
        refused = done.status or (before == after and re.search(r"\berror\b", done.messages, re.IGNORECASE))
        if refused or done.environment is None:
            raise _refusal(program, command, " ".join(done.messages.split())[:400], environment)
        if command[0] == "load":
            displaced = [name for name in before if name in asked_for and name not in after]
            if displaced:  # Lmod swaps where Environment Modules refuses.
                raise _refusal(program, command, f"It conflicts with {', '.join(displaced)}.", environment)
            asked_for.update(name for name in after if f"{name}/".startswith(f"{command[1]}/"))
        environment = done.environment
    return environment


def _with_module_system(environment: dict[str, str]) -> dict[str, str]:
    """Takes from a login shell where the modules are, and not which of them it loads: the declaration says that."""
    if environment.get("MODULEPATH") and any(map(environment.get, ("LMOD_CMD", "MODULES_CMD", "MODULESHOME"))):
        return environment
    source = _shell("true", [], environment, login=True).environment or {}
    scripts = [path for pattern in _INIT_SCRIPTS for path in glob.glob(pattern)]
    if scripts and not _module_program(source):
        source = _shell(_SOURCE, scripts[:1], source or environment).environment or {}
    settings = {name: value for name, value in source.items() if _MODULE_SETTINGS.fullmatch(name)}
    folders = f"{environment.get('MODULEPATH', '')}:{settings.get('MODULEPATH', '')}".split(":")
    return {**settings, **environment, "MODULEPATH": ":".join(dict.fromkeys(filter(None, folders)))}


def _module_program(environment: Mapping[str, str]) -> str | None:
    home = environment.get("MODULESHOME")
    candidates = [environment.get("LMOD_CMD"), environment.get("MODULES_CMD"), home and f"{home}/bin/modulecmd"]
    programs = (shutil.which(name, path=environment.get("PATH")) for name in (*candidates, "modulecmd") if name)
    return next(filter(None, programs), None)


def _refusal(program: str, command: list[str], reason: str, environment: Mapping[str, str]) -> StackError:
    listing = _shell(_MODULE, [program, "sh", "-t", "avail"], environment).messages
    names = [re.sub(r"\(.*|\s.*", "", line) for line in listing.splitlines() if not line.endswith(":")]
    available = list(dict.fromkeys(name for name in names if name and not name.endswith("/")))
    available.sort(key=lambda name: -difflib.SequenceMatcher(None, name, command[-1]).ratio())
    more = f", and {len(available) - _MODULES_SHOWN} more" if len(available) > _MODULES_SHOWN else ""
    return StackError(
        "environment-module",
        f"module {' '.join(command)} failed: {reason} Loaded: {', '.join(_loaded(environment)) or 'none'}. "
        f"Available: {', '.join(available[:_MODULES_SHOWN]) or 'none'}{more}.",
        "Correct environment_modules. To unload a module that conflicts, list it first as -NAME.",
    )


def _loaded(environment: Mapping[str, str]) -> list[str]:
    return [name for name in environment.get("LOADEDMODULES", "").split(":") if name]


def _shell(code: str, arguments: Sequence[str], environment: Mapping[str, str], login: bool = False) -> _Outcome:
    command = [shutil.which("bash") or "sh", "-lc" if login else "-c", code + _THEN_SHOW, "sh", *arguments]
    done = query(command, environment, timeout=120)
    messages, separator, shown = done.output.partition(_SEPARATOR)
    after = dict(entry.split("=", 1) for entry in shown.split("\0")[:-1] if "=" in entry)
    after = {name: value for name, value in after.items() if name not in _SHELLS_OWN}
    return _Outcome(done.status, messages.strip(), after if separator else None)
