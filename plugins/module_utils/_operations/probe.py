"""Everything that a plan needs to know about a host, read in one call. Nothing is written."""

from __future__ import annotations

import glob
import os
import re
import shutil
import sys
from pathlib import Path
from typing import Any, Mapping

from .._base import options, trust
from .._base.errors import StackError
from .._base.files import read_text
from .._base.prefix import Prefix, host_path, work_dir
from .._base.process import ask
from .._base.redact import redact
from .._facts import cuda_toolkits, gpus, interpreters, resources, site_environment, torch_builds
from .._facts.mounts import folder_identity
from .._facts.package_query import manager_name
from .._facts.platforms import discovery, topology
from .._state import snapshot

OPTIONS: options.Options = {
    **options.HOST,
    "system_wide": {"type": "bool"},
    "login": {"type": "bool"},
    "deep": {"type": "bool", "default": False},
}
_PROGRAMS = ("git", "git-lfs", "make", "cmake", "ninja", "ccache", "zstd", "xz", "patch")


def probe(params: Mapping[str, Any], questions: Mapping[str, Any]) -> dict[str, Any]:
    """`questions` adds what the declared stack needs to know; the keys are those of the planner's `Questions`."""
    problems = []
    own = [params["environment_scripts"], params["environment_modules"]]
    try:
        env = site_environment.load(os.environ, *own)
        loaded = discovery.in_other_environments([each for each in questions.get("environments", ()) if each != own])
    except StackError as error:
        env, loaded = dict(os.environ), []
        problems.append(error.to_dict())
    prefix, work = Prefix(params["prefix"]), work_dir(params["work_dir"])
    if not questions.get("trusting"):
        trust.require(prefix.path, prefix.home, work)
    programs = (*_PROGRAMS, *questions.get("programs", ()))
    stack = snapshot.read(prefix, params["system_wide"], params["login"], params["deep"])
    adopted = [each["inputs"].get("cuda_home") for each in stack["receipts"].values() if each["component"] == "cuda"]
    declared = [path for path in [(params.get("platform") or {}).get("path")] if path]
    named = [*questions.get("toolkits", ()), *declared]
    toolkits = cuda_toolkits.find_all(env, [*named, *adopted])
    in_use = [each["inputs"].get("platform_path") for each in stack["receipts"].values() if each["active"]]
    python = stack["receipts"].get("python", {}).get("details", {}).get("python")
    hardware = gpus.survey(env)
    topology.add_targets(hardware["gpus"])
    return {
        **_system(),
        **hardware,
        "memory": resources.memory(),
        "cpus": resources.cpus(),
        "compilers": _compilers(env, questions.get("compilers", ())),
        "programs": {name: shutil.which(name, path=env.get("PATH")) for name in programs},
        "python": sys.executable,
        "pythons": interpreters.find_all(env),
        "conda": interpreters.find_conda(env),
        "toolkits": toolkits,
        "platforms": list(map(vars, dict.fromkeys([*loaded, *discovery.find_all(env, named, toolkits, in_use)]))),
        "prefix": {**describe_path(prefix.path, prefix.home), "identity": folder_identity(str(prefix.path))},
        "work_dir": describe_path(work),
        "stack": stack,
        "paths": {path: describe_path(host_path(path)) for path in (*questions.get("paths", ()), *declared)},
        "interpreters": {name: _with_torch(interpreters.choose(name, env)) for name in questions.get("pythons", ())},
        "stack_python": _with_torch(interpreters.describe(python, env)) if python else None,
        "commands": redact({name: ask(argv, env)._asdict() for name, argv in questions.get("commands", {}).items()}),
        "problems": problems,
    }


def describe_path(path: Path, inner: Path | None = None) -> dict[str, Any]:
    """A path that may not exist yet is judged by its nearest parent that does."""
    nearest = next(each for each in (path, *path.parents) if os.path.exists(each))
    disk = os.statvfs(nearest)
    writable = os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK)
    return {
        "path": str(path),
        "real_path": os.path.realpath(path),
        "exists": nearest == path,
        "writable": writable and not (inner and os.path.exists(inner) and not os.access(inner, os.W_OK)),
        "free": disk.f_bavail * disk.f_frsize,
        "device": os.stat(nearest).st_dev,
        "noexec": bool(disk.f_flag & os.ST_NOEXEC),
    }


def _with_torch(python: dict[str, Any] | None) -> dict[str, Any] | None:
    torch = python and torch_builds.installed(python["torch"])
    return python and {**python, "torch_build": torch and vars(torch)}


def _system() -> dict[str, Any]:
    release = dict(re.findall(r'^(\w+)="?(.*?)"?$', read_text("/etc/os-release") or "", re.MULTILINE))
    try:
        glibc = (os.confstr("CS_GNU_LIBC_VERSION") or "").partition(" ")[2] or None
    except (OSError, ValueError):
        glibc = None
    system = os.uname()
    return {
        "os": {
            "id": release.get("ID"),
            "version": release.get("VERSION_ID"),
            "codename": release.get("VERSION_CODENAME"),
            "name": release.get("PRETTY_NAME"),
            "package_manager": manager_name(),
        },
        "hostname": system.nodename,
        "kernel": system.release,
        "arch": system.machine,
        "glibc": glibc,
        "root": os.geteuid() == 0,
        "container": _in_container(),
    }


def _in_container() -> bool:
    if any(map(os.path.exists, ("/.dockerenv", "/run/.containerenv", "/run/systemd/container", "/.singularity.d"))):
        return True
    overlay_root = re.search(r"^\S+ / overlay ", read_text("/proc/mounts") or "", re.MULTILINE)
    init = (read_text("/proc/1/comm") or "systemd").strip()
    # Diskless nodes have an overlay root too, but a real init.
    return bool(overlay_root and init not in ("systemd", "init")) or "KUBERNETES_SERVICE_HOST" in os.environ


def _compilers(env: Mapping[str, str], also: list[str]) -> dict[str, str]:
    """Full versions by command name."""
    numbered = [os.path.basename(path) for path in glob.glob("/usr/bin/g++-[0-9]*")]
    versions: dict[str, str] = {}
    known: dict[str, str] = {}
    for name in dict.fromkeys(("gcc", "g++", "clang++", *numbered, *also)):
        program = shutil.which(os.path.expanduser(name), path=env.get("PATH"))
        if program:
            identity = os.path.realpath(program)
            if identity not in known or "ccache" in identity:
                done = ask([program, "-dumpfullversion", "-dumpversion"], env)
                known[identity] = "" if done.status else done.output.strip()
            if known[identity]:
                versions[name] = known[identity]
    return versions
