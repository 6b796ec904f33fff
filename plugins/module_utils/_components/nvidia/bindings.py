"""TensorRT's Python bindings. They go into a Python environment, so they have a receipt of their own."""

from __future__ import annotations

from pathlib import Path
from typing import Any, TypedDict

from ..._base.errors import StackError
from ..._base.files import link_or_copy
from ..._base.versions import fields, series
from ..._install import package_changes
from ..._install.ensure import Outcome, ensure
from ..._install.environments import drafting
from ..._install.transaction import Transaction
from ..._runtime import current_python
from ..._runtime.session import Session
from ..._state import drafts
from ..._state.receipts import Receipt
from ..._state.wanted import Wanted
from ..._tools import pip, supplies
from ..._tools.supplies import Supply
from .bindings_component import COMPONENT, NAME, Details, restore, uninstall


class Payload(TypedDict, total=False):
    bindings: list[dict[str, Any]]
    """Each a `Wanted`."""
    library_packages: list[str]
    bindings_packages: list[str]


def bring_about(session: Session, wanted: Wanted) -> Outcome:
    package_changes.prepare(session, wanted.id)
    if wanted.present:
        wanted.inputs["python"] = current_python.find(session)["executable"]
    return ensure(session, _install, COMPONENT, lambda _unused, receipt: uninstall(session, receipt), wanted)


def wheels_for(session: Session, folder: Path) -> list[Path]:
    """The archive's wheels for the target Python. Having none is an error only if the user named that Python."""
    python = current_python.find(session)
    tags = {"cp{}{}".format(*fields(python["version"])), "py3"}
    offered = {path: path.stem.split("-")[-3:][0].split(".") for path in sorted(folder.glob("python/tensorrt*.whl"))}
    wheels = [path for path, its_tags in offered.items() if tags.intersection(its_tags)]
    if not wheels and session.params["python"]:
        known = sorted({f"3.{tag[3:]}" for its in offered.values() for tag in its if tag[:3] == "cp3"}, key=fields)
        raise StackError(
            "wrong-python",
            f"This TensorRT has no bindings for Python {series(python['version'])} ({python['executable']}).",
            f"Name a Python {', '.join(known)} in python." if known else "Leave out python.",
        )
    return wheels


def supply(session: Session) -> Supply:
    python = drafts.as_in_use(current_python.find(session)["executable"])
    return supplies.fetch(session, {"need": 1, "python": python, "again": True})


def _install(transaction: Transaction, receipt: Receipt) -> None:
    session = transaction.session
    python = current_python.find(session)
    if session.params["method"] == "pip":
        wheels = _fetch(session, python["executable"])
    else:
        wheels = wheels_for(session, session.prefix.version_link("tensorrt", receipt.version))
    if not wheels:
        session.warn(f"This TensorRT has no bindings for Python {series(python['version'])}, so the stack has none.")
    if drafting.is_drafted(session, receipt.id):
        drafting.note_change(session)
    receipt.path = python["site_packages"]
    receipt.details = {"python": python["executable"], "wheels": list(map(str, wheels))}
    restore(session, receipt)
    if not session.params["python"]:  # Or a package that wants another TensorRT would quietly bring its own.
        receipt.details_as(Details)["pip_constraints"] = [
            f"{name}=={its}" for name, its in receipt.details_as(Details)["versions"].items()
        ]


def _fetch(session: Session, python: str) -> list[Path]:
    """The wheels are kept in the prefix, for a rollback."""
    requirements = session.payload(Payload)["bindings_packages"]
    # No dependencies, and no pip run by an old release's setup.py: either would bring a second copy of the libraries.
    env = {**session.env, "NVIDIA_TENSORRT_DISABLE_INTERNAL_PIP": "1"}
    files = supply(session)
    env.update(files.pip_variables(session))
    with session.scratch() as folder:
        arguments = ["wheel", "--no-deps", f"--wheel-dir={folder}", *files.pip_options(session), *requirements]
        pip.run(session, python, arguments, "Fetching TensorRT's Python bindings", env, unpinned=requirements)
        kept = {wheel: session.prefix.home / NAME / wheel.name for wheel in sorted(folder.glob("*.whl"))}
        for wheel, place in kept.items():
            link_or_copy(wheel, place)
    return list(kept.values())
