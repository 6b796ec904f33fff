"""Puts a wheel into a Python and takes it out again. A receipt's details name both."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import ContextManager, Mapping, Sequence, TypedDict

from ..._base.errors import StackError
from ..._base.files import remove, sha256_file, write_link
from ..._base.names import normal_name
from ..._base.process import query
from ..._build.checks import Checks
from ..._build.products import BuildCache
from ..._build.wheel_file import Wheel
from ..._install import package_changes
from ..._install.package_changes import PackageChange
from ..._install.package_repair import Repair
from ..._runtime.session import Session, command_error
from ..._state import manifest
from ..._state.python_packages import Origin
from ..._state.receipts import Receipt
from ..._tools import pip, supplies

# By its folder, since Python before 3.10 misses a name with a dot in it.
_LIST_FILES = """
import importlib.metadata as metadata, json, os, sys
found = metadata.Distribution.at(next(filter(os.path.isdir, (os.path.join(each, sys.argv[1]) for each in sys.path))))
print(json.dumps([os.path.abspath(found.locate_file(name)) for name in found.files if name.suffix != ".pyc"]))
"""


class Details(TypedDict, total=False):
    name: str
    wheel: str
    sha256: str
    key: str
    python: str | None
    """None if it is only in the wheelhouse."""
    editable: bool
    source: str
    pins: dict[str, str]
    gpu_targets: list[str]
    kept: str
    against: dict[str, str]
    dependencies: bool
    tests: Mapping[str, object]
    programs: list[str]
    library_path: list[str]
    checks: Checks
    brought: dict[str, str]
    origins: dict[str, Origin]


def changing(session: Session, receipt: Receipt, also: Sequence[Path] = ()) -> ContextManager[PackageChange]:
    details = receipt.details_as(Details)
    assert details["python"]
    own = [details["name"], *(normal_name(Wheel(path).name) for path in also)]
    return package_changes.changing(session, details["python"], receipt.id, built=own)


def install(
    change: PackageChange, receipt: Receipt, also: Sequence[Path] = (), pins: Mapping[str, str] | None = None
) -> None:
    """`also` are wheels that it depends on. Its other dependencies must leave the packages in `pins` as they are."""
    session, details = change.session, receipt.details_as(Details)
    wheels = [Wheel(path) for path in (Path(details["wheel"]), *also)]
    files, own = [str(each.path) for each in wheels], [normal_name(each.name) for each in wheels]
    env = {**session.stack_env(), **(session.params.get("secret_env") or {})}
    needed = [text for each in wheels for text in each.requirements] if details["dependencies"] else []
    repair = Repair(change, receipt, {}) if needed else None
    if repair:
        held = [f"{name}=={version}" for name, version in (pins or {}).items()]
        supply = supplies.fetch(
            session, {"python": change.python, "requirements": needed, "constraints": held, "provided": own}
        )
        repair.run(env)
        change.install(supply.files)
        rest = supply.rest(needed) if supply.offer["left"] is not None else files
        if rest:
            doing, options = f"Installing what {wheels[0].name} depends on", supply.pip_options(session, change.python)
            change.pip_install([*options, *rest], doing, {**env, **supply.offer["variables"]})
    # pip would keep another build of the same version.
    change.pip_install(
        ["--force-reinstall", "--no-deps", "--no-index", *files], f"Installing {wheels[0].path.name}", env, own
    )
    _record(session, receipt, wheels[0], change.python)
    change.record(receipt)


def faults(receipt: Receipt) -> list[str]:
    wheel = receipt.details_as(Details)["wheel"]
    return [] if os.path.isfile(wheel) else [f"{wheel} is gone"]


def restore(session: Session, receipt: Receipt) -> None:
    """Without its dependencies, which pip might download. Those that no longer fit get a warning."""
    details = receipt.details_as(Details)
    wheel = Path(details["wheel"])
    stored = BuildCache(wheel.parents[1]).peek(wheel.parent.name)  # It may have been built again since the receipt.
    if sha256_file(wheel) not in (details["sha256"], stored and stored.sha256):
        raise StackError("download-corrupt", f"{wheel} is damaged.", "Declare that version, and apply.")
    if not details["python"]:
        return
    receipt.details = {**details, "dependencies": False}
    with changing(session, receipt) as change:
        install(change, receipt)
    receipt.details = details
    if details["dependencies"]:
        checked = pip.run(session, details["python"], ["check"], "Checking its dependencies", check=False)
        for line in checked.output.splitlines():
            if line.lower().replace("_", "-").startswith(f"{details['name']} "):
                session.warn(line)


def uninstall(session: Session, receipt: Receipt) -> None:
    """Leaves the wheel in the wheelhouse, and an editable source where it is."""
    python, name = receipt.details_as(Details)["python"], receipt.details_as(Details)["name"]
    if python and os.path.exists(python):
        with changing(session, receipt) as change:
            change.uninstall([name], f"Removing {name}")
    remove(_programs_folder(session, receipt))


def _record(session: Session, receipt: Receipt, wheel: Wheel, python: str) -> None:
    details = receipt.details_as(Details)
    done = query([python, "-I", "-c", _LIST_FILES, wheel.dist_info], session.env, timeout=300)
    if done.status:
        raise command_error(f"Listing the files of {details['name']}", done)
    files = list(filter(os.path.lexists, json.loads(done.output.splitlines()[-1])))
    folder = _programs_folder(session, receipt)
    remove(folder)
    for program in details["programs"]:
        moves_along = _is_in_venv(session, receipt) and folder.parents[1] in Path(program).parents
        write_link(folder / os.path.basename(program), os.path.relpath(program, folder) if moves_along else program)
        files.append(str(folder / os.path.basename(program)))
    receipt.search_paths = {"PATH": [str(folder)]} if details["programs"] else {}
    brought = [entry for entry in receipt.files if not entry[0].startswith("/")]
    receipt.files = [*manifest.record("/", [*files, details["wheel"]]), *brought]


def _is_in_venv(session: Session, receipt: Receipt) -> bool:
    return receipt.path.startswith((f"{session.prefix.venv}/", f"{session.prefix.next_venv}/"))


def _programs_folder(session: Session, receipt: Receipt) -> Path:
    """Within the stack's venv, so that it is switched with that."""
    return (
        (Path(receipt.path).parents[2] if _is_in_venv(session, receipt) else session.prefix.home)
        / "programs"
        / receipt.id
    )
