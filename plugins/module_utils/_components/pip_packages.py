"""The module `pip_packages`: installs from indexes, and proves each package by importing it."""

from __future__ import annotations

import contextlib
import os
import re
from typing import Any, Collection, Iterable, Iterator, Mapping

from .._base.errors import StackError
from .._base.files import write_text
from .._base.options import INSTALL, Options
from .._base.versions import fields
from .._facts import gpus, torch_builds
from .._install import package_lists
from .._runtime.checks import Check, Proof, passed, skipped
from .._runtime.session import Session
from .._state import distributions, manifest
from .._state.receipts import Receipt
from .._tools import pip, torch_files
from . import python_env

OPTIONS: Options = {
    **INSTALL,
    "packages": {"type": "list", "elements": "str", "required": True, "aliases": ["name"]},
    "python": {"type": "str"},
    "index_url": {"type": "str"},
    "extra_index_url": {"type": "list", "elements": "str", "default": []},
    "pre": {"type": "bool", "default": False},
    "dependencies": {"type": "bool", "default": True},
    "imports": {"type": "list", "elements": "str"},
    "env": {"type": "dict"},
}
_NO_DRIVER = re.compile(r"lib(cuda|nvidia-ml)\.so\.1: cannot open|Found no NVIDIA driver|no CUDA-capable device")
_IMPORT = "import importlib, sys; print(getattr(importlib.import_module(sys.argv[1]), '__version__', ''))"


def run(session: Session) -> dict[str, Any]:
    work = _install if session.params["state"] == "present" else _remove
    return package_lists.update(session, "pip", PROOF, lambda receipt: work(session, receipt))


def _install(session: Session, receipt: Receipt) -> None:
    python, requirements = python_env.target(session), session.data["requirements"]
    if receipt.path != python["site_packages"]:
        receipt.inputs, receipt.files, receipt.details["packages"] = {}, [], {}
    receipt.path, receipt.details["python"] = python["site_packages"], python["executable"]
    asked = requirements
    if "supplies" in session.context:  # The bundle has the file that an address gave.
        asked = {name: re.sub(r"\s*@\s*\S+", "", text) for name, text in requirements.items()}
    moving = [name for name in requirements if session.wanted.inputs[name] or name not in receipt.inputs]

    def present() -> dict[str, distributions.Distribution]:
        return {name: each for name, each in distributions.installed(receipt.path).items() if name in requirements}

    with package_lists.changing(session, receipt, moving, present):
        _repair(session, receipt, asked, moving)
        options = [] if session.params["dependencies"] else ["--no-deps"]
        if session.data["declared_earlier"]:
            write_text(session.temporary / "earlier.txt", "\n".join(session.data["declared_earlier"]), durable=False)
            options.append(f"--constraint={session.temporary / 'earlier.txt'}")
        _pip_install(session, receipt, [*options, *asked.values()], f"Installing {', '.join(requirements)}")
        after, known, named = present(), receipt.details["packages"], session.params["imports"]
        for number, (name, requirement) in enumerate(requirements.items()):
            imports = (after[name].modules() if name in after else []) if named is None else [] if number else named
            known[name].update(version=after[name].version if name in after else None, imports=imports)
            receipt.inputs[name] = requirement
        for check in _check_imports(session, receipt, requirements):
            session.log.note(f"{check.name}: {check.status}: {check.detail}")
    distributions.record(receipt, list(known))
    _export_torchs_headers(session, receipt)


def _export_torchs_headers(session: Session, receipt: Receipt) -> None:
    """Beside a small toolkit, so that what a user or a package compiles against torch later finds cuBLAS's too."""
    toolkit, torch = session.prefix.active_link("cuda"), torch_builds.installed(f"{receipt.path}/torch")
    version = os.path.basename(os.path.realpath(toolkit)).partition("-")[2]
    fits = receipt.id == "pip" and torch and torch.kind == "cuda" and fields(torch.release)[:1] == fields(version)[:1]
    lacking = fits and not (toolkit / "include" / "cusparse.h").exists()
    folders = [
        str(each.relative_to(receipt.path)) for each in torch_files.nvidia_folders(receipt.path, "include") if lacking
    ]
    receipt.search_paths = {"CPATH": folders} if folders else {}
    receipt.rank = max(receipt.rank, 90)  # After the stack's own cuDNN, NCCL and cuBLAS.


def _repair(session: Session, receipt: Receipt, asked: Mapping[str, str], moving: Collection[str]) -> None:
    """Brings back what is damaged or gone, at the version that it had."""
    present, known = distributions.installed(receipt.path), receipt.details["packages"]

    def reinstall(names: list[str], how: str) -> None:
        pins = [asked[name] if "@" in asked.get(name, "") else f"{name}=={known[name]['version']}" for name in names]
        if names:
            _pip_install(session, receipt, [how, "--no-deps", *pins], f"Repairing {', '.join(names)}")

    damaged = [name for name in known if name in present and _is_damaged(receipt, present[name])]
    unlisted = [name for name in damaged if not present[name].files(existing=False)]
    reinstall(unlisted, "--ignore-installed")  # pip refuses to remove a package that has no RECORD.
    reinstall([name for name in damaged if name not in unlisted], "--force-reinstall")
    gone = [name for name in asked if name not in (*present, *moving) and known[name]["version"]]
    with contextlib.suppress(StackError):  # If that version is not to be had, any that fits the requirement will do.
        reinstall(gone, "--force-reinstall")


def _pip_install(session: Session, receipt: Receipt, arguments: list[str], doing: str) -> None:
    params = session.params
    env = {**session.stack_env(), **(params["env"] or {})}
    env.update(pip.own_indexes(params, params["mirrors"], env))
    command = ["install", "--no-warn-script-location", *(["--pre"] if params["pre"] else []), *arguments]
    pip.run(session, receipt.details["python"], command, doing, env)


def _is_damaged(receipt: Receipt, package: distributions.Distribution) -> bool:
    """Whether it lost a file or had one altered. One that a user upgraded is not damaged."""
    if package.version != receipt.details["packages"][package.name]["version"]:
        return False
    listed = set(package.files(existing=False)) or {f"{package.folder.name}/RECORD"}
    return bool(manifest.drift(receipt.path, [entry for entry in receipt.files if entry[0] in listed]))


def _remove(session: Session, receipt: Receipt) -> None:
    names, python = list(session.data["requirements"]), receipt.details["python"]
    pip.run(session, python, ["uninstall", "--yes", *names], f"Removing {', '.join(names)}")
    for name in names:
        receipt.inputs.pop(name, None)
        del receipt.details["packages"][name]
    distributions.record(receipt, [])
    _export_torchs_headers(session, receipt)


def _check_imports(session: Session, receipt: Receipt, names: Iterable[str]) -> Iterator[Check]:
    env = session.stack_env()
    for name in names:
        package = receipt.details["packages"][name]
        if not package["imports"]:
            yield skipped(name, "it has no module of its own to import")
        for module in package["imports"]:
            command = [*(session.params.get("launcher") or []), receipt.details["python"], "-sBc", _IMPORT, module]
            done = session.run(command, f"Importing {module}", env=env, check=False)
            last = (done.output.strip().splitlines() or [""])[-1]
            if not done.status:
                yield passed(name, f"import {module}: {last or package['version']}")
            elif _NO_DRIVER.search(done.output) and not gpus.usable():
                yield skipped(name, f"{module} needs a GPU driver to be imported, and this host has none")
            else:
                raise StackError("import-failed", f"{name} is installed, and {module} cannot be imported: {last[:300]}")


def _prove(session: Session, receipt: Receipt) -> Iterator[Check]:
    return _check_imports(session, receipt, package_lists.declared(session, receipt))


PROOF = Proof("pip_packages", _prove)
