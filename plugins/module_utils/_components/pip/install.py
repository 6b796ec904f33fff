"""The module `pip_packages`: installs from indexes, and proves each package by importing it."""

from __future__ import annotations

import contextlib
import os
import re
from typing import Collection, Mapping, TypedDict

from ..._base.errors import StackError
from ..._base.files import write_text
from ..._base.options import INSTALL, Options
from ..._base.versions import fields
from ..._facts import distributions, torch_builds
from ..._install import package_lists
from ..._runtime import current_python
from ..._runtime.call import Result
from ..._runtime.session import Session
from ..._state import manifest, pip_receipt, receipts
from ..._state.pip_receipt import PipDetails
from ..._state.receipts import Receipt
from ..._tools import pip, torch_files
from .component import COMPONENT, check_imports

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


class Payload(TypedDict):
    requirements: dict[str, str]
    """By name."""
    declared_earlier: list[str]


def run(session: Session) -> Result:
    work = _install if session.params["state"] == "present" else _remove
    return package_lists.update(session, "pip", COMPONENT, lambda receipt: work(session, receipt))


def _install(session: Session, receipt: Receipt) -> None:
    python, requirements = current_python.find(session), session.payload(Payload)["requirements"]
    if receipt.path != python["site_packages"]:
        if receipt.inputs:  # For a rollback of the Python.
            receipts.write(receipts.path_of(session.prefix, receipt.id, receipts.PREVIOUS), receipt)
        receipt.inputs, receipt.files, receipt.details_as(PipDetails)["packages"] = {}, [], {}
    receipt.path, receipt.details_as(PipDetails)["python"] = python["site_packages"], python["executable"]
    asked = requirements
    if "bundled" in session.call:  # The bundle has the file that an address gave.
        asked = {name: re.sub(r"\s*@\s*\S+", "", text) for name, text in requirements.items()}
    moving = [name for name in requirements if session.wanted.inputs[name] or name not in receipt.inputs]

    def present() -> dict[str, distributions.Distribution]:
        return {name: each for name, each in distributions.installed(receipt.path).items() if name in requirements}

    with package_lists.changing(session, receipt, moving, present):
        _repair(session, receipt, asked, moving)
        options = [] if session.params["dependencies"] else ["--no-deps"]
        if session.payload(Payload)["declared_earlier"]:
            write_text(
                session.temporary / "earlier.txt",
                "\n".join(session.payload(Payload)["declared_earlier"]),
                durable=False,
            )
            options.append(f"--constraint={session.temporary / 'earlier.txt'}")
        _pip_install(session, receipt, [*options, *asked.values()], f"Installing {', '.join(requirements)}")
        after, known, named = present(), receipt.details_as(PipDetails)["packages"], session.params["imports"]
        for number, (name, requirement) in enumerate(requirements.items()):
            imports = (after[name].modules() if name in after else []) if named is None else [] if number else named
            known[name].update({"version": after[name].version if name in after else None, "imports": imports})
            receipt.inputs[name] = requirement
        for check in check_imports(session, receipt, requirements):
            session.log.note(f"{check.name}: {check.status}: {check.detail}")
    pip_receipt.record(receipt, list(known))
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
    present, known = distributions.installed(receipt.path), receipt.details_as(PipDetails)["packages"]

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
    env.update(pip.own_indexes(params["index_url"], params["extra_index_url"], params["mirrors"], env))
    command = ["install", "--no-warn-script-location", *(["--pre"] if params["pre"] else []), *arguments]
    pip.run(session, receipt.details_as(PipDetails)["python"], command, doing, env)


def _is_damaged(receipt: Receipt, package: distributions.Distribution) -> bool:
    """Whether it lost a file or had one altered. One that a user upgraded is not damaged."""
    if package.version != receipt.details_as(PipDetails)["packages"][package.name]["version"]:
        return False
    listed = set(package.files(existing=False)) or {f"{package.folder.name}/RECORD"}
    return bool(manifest.drift(receipt.path, [entry for entry in receipt.files if entry[0] in listed]))


def _remove(session: Session, receipt: Receipt) -> None:
    names, python = list(session.payload(Payload)["requirements"]), receipt.details_as(PipDetails)["python"]
    pip.run(session, python, ["uninstall", "--yes", *names], f"Removing {', '.join(names)}")
    for name in names:
        receipt.inputs.pop(name, None)
        del receipt.details_as(PipDetails)["packages"][name]
    pip_receipt.record(receipt, [])
    _export_torchs_headers(session, receipt)
