"""Puts a wheel into a Python and takes it out again. A receipt's details name both."""

from __future__ import annotations

import contextlib
import json
import os
from pathlib import Path
from typing import Iterator, Mapping, Sequence, TypedDict

from ..._base.errors import StackError
from ..._base.files import link_or_copy, remove, sha256_file, write_link, write_text
from ..._base.process import query
from ..._build.checks import Checks
from ..._build.failures import with_retries
from ..._build.products import BuildCache
from ..._build.wheel_file import Wheel
from ..._facts import distributions
from ..._runtime.session import Session, command_error
from ..._state import manifest
from ..._state.receipts import Receipt
from ..._tools import pip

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


def install(
    session: Session, receipt: Receipt, also: Sequence[Path] = (), pins: Mapping[str, str] | None = None
) -> None:
    """`also` are wheels that it depends on. Its other dependencies must leave the packages in `pins` as they are."""
    details = receipt.details_as(Details)
    wheel, python = Wheel(Path(details["wheel"])), details["python"]
    assert python
    files, own = [str(wheel.path), *map(str, also)], [wheel.name, *(Wheel(path).name for path in also)]
    if details["dependencies"] and wheel.has_requirements:
        with session.scratch() as folder:
            write_text(folder / "pins.txt", "".join(f"{name}=={version}\n" for name, version in (pins or {}).items()))
            arguments = ["--constraint", str(folder / "pins.txt"), *files]
            _pip_install(session, python, arguments, f"Installing what {wheel.name} depends on", own)
    # pip would keep another build of the same version.
    arguments = ["--force-reinstall", "--no-deps", "--no-index", *files]
    _pip_install(session, python, arguments, f"Installing {wheel.path.name}", own)
    _record(session, receipt, wheel, python)


@contextlib.contextmanager
def undone_on_failure(session: Session, receipt: Receipt) -> Iterator[None]:
    """A wheel that does not work must not take the place of one that did, whoever installed that."""
    site, name, programs = Path(receipt.path), receipt.details_as(Details)["name"], _programs_folder(session, receipt)

    def files() -> list[Path]:
        present = distributions.installed(str(site)).get(name)
        return [*(site / file for file in (present.files() if present else ())), *programs.glob("*")]

    with session.scratch() as folder:
        saved = {path: folder / str(number) for number, path in enumerate(files())}
        for path, copy in saved.items():
            link_or_copy(path, copy)
        try:
            yield
        except (StackError, OSError):
            if receipt.files or not all(map(os.path.lexists, saved)):  # Else pip changed nothing, or undid it.
                with contextlib.suppress(StackError):
                    uninstall(session, receipt)
                for path, copy in saved.items():
                    link_or_copy(copy, path)
            raise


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
    install(session, receipt)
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
        pip.run(session, python, ["uninstall", "--yes", name], f"Removing {name}", unpinned=[name])
    remove(_programs_folder(session, receipt))


def _pip_install(session: Session, python: str, arguments: list[str], doing: str, own: Sequence[str]) -> None:
    """A build of ours takes the place of a package that the stack pins, such as a vendor's Triton."""
    env = {**session.stack_env(), **(session.params.get("secret_env") or {})}
    command = ["install", "--no-warn-script-location", *arguments]
    done = with_retries(
        session, lambda _unused: pip.run(session, python, command, doing, env, check=False, unpinned=own)
    )
    if done.status:
        raise command_error(doing, done)


def _record(session: Session, receipt: Receipt, wheel: Wheel, python: str) -> None:
    details = receipt.details_as(Details)
    done = query([python, "-I", "-c", _LIST_FILES, wheel.dist_info], session.env, timeout=300)
    if done.status:
        raise command_error(f"Listing the files of {details['name']}", done)
    files = list(filter(os.path.lexists, json.loads(done.output.splitlines()[-1])))
    folder = _programs_folder(session, receipt)
    remove(folder)
    for program in details["programs"]:
        write_link(folder / os.path.basename(program), program)
        files.append(str(folder / os.path.basename(program)))
    receipt.search_paths = {"PATH": [str(folder)]} if details["programs"] else {}
    receipt.files = manifest.record("/", [*files, details["wheel"]])


def _programs_folder(session: Session, receipt: Receipt) -> Path:
    return session.prefix.home / "programs" / receipt.id
