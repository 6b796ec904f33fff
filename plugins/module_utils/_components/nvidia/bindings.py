"""TensorRT's Python bindings. They go into a Python environment, so they have a receipt of their own."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, Iterator

from ..._base.errors import StackError
from ..._base.files import link_or_copy
from ..._base.versions import fields, series
from ..._install.ensure import ensure
from ..._install.transaction import Transaction
from ..._runtime.checks import Check, Proof, passed, skipped
from ..._runtime.session import Session
from ..._state import distributions, manifest
from ..._state.changes import Wanted
from ..._state.receipts import Receipt
from ..._tools import pip
from .. import python_env
from . import loader, rivals
from .products import PRODUCTS, agree

COMPONENT = "tensorrt_bindings"
_IMPORT = f"""{loader.REPORT}
import importlib, re, sys
module = importlib.import_module(sys.argv[1])
mapped = set(re.findall(r" (/.*/libnvinfer(?:_lean|_dispatch)?\\.so[.\\d]*)$", open("/proc/self/maps").read(), re.M))
print(json.dumps({{
    "module": [module.__file__, getattr(module, "__version__", "")],
    "libraries": [report(path, "{PRODUCTS["tensorrt"].function}") for path in sorted(mapped)],
}}))
"""


def bring_about(session: Session, wanted: Wanted) -> dict[str, Any]:
    if wanted.present:
        wanted.inputs["python"] = python_env.target(session)["executable"]
    return ensure(session.wanting(wanted), _install, PROOF, uninstall)


def wheels_for(session: Session, folder: Path) -> list[Path]:
    """The archive's wheels for the target Python. Having none is an error only if the user named that Python."""
    python = python_env.target(session)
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


def index_options(session: Session) -> list[str]:
    return [f"--extra-index-url={url}" for url in session.data["extra_indexes"]]


def faults(session: Session, receipt: Receipt) -> list[str]:
    needed = [receipt.details["python"], *receipt.details["wheels"]]
    return [f"{path} is gone" for path in needed if not os.path.exists(path)]


def restore(session: Session, receipt: Receipt) -> None:
    """Installs the receipt's wheels, and lists their files in it."""
    wheels = receipt.details["wheels"]
    names = [distributions.name_of(Path(wheel).name.split("-")[0]) for wheel in wheels]
    if wheels:
        arguments = ["install", "--no-deps", "--no-index", "--force-reinstall", *wheels]
        pip.run(session, receipt.details["python"], arguments, "Installing TensorRT's Python bindings", unpinned=names)
    installed = [each for name, each in distributions.installed(receipt.path).items() if name in names]
    receipt.files = manifest.record(receipt.path, [name for each in installed for name in each.files()])
    receipt.details["versions"] = {each.name: each.version for each in installed}
    receipt.details["modules"] = sorted(module for each in installed for module in each.modules())


def uninstall(transaction: Transaction, receipt: Receipt) -> None:
    """A package that the user has since replaced with another version stays."""
    installed, versions = distributions.installed(receipt.path), receipt.details["versions"]
    names = [name for name, each in installed.items() if each.version == versions.get(name)]
    if names and os.path.exists(receipt.details["python"]):
        doing = "Removing TensorRT's Python bindings"
        pip.run(transaction.session, receipt.details["python"], ["uninstall", "--yes", *names], doing)


def _install(transaction: Transaction, receipt: Receipt) -> None:
    session = transaction.session
    python = python_env.target(session)
    if session.params["method"] == "pip":
        wheels = _fetch(session, python["executable"])
    else:
        wheels = wheels_for(session, session.prefix.version_link("tensorrt", receipt.version))
    if not wheels:
        session.warn(f"This TensorRT has no bindings for Python {series(python['version'])}, so the stack has none.")
    receipt.path = python["site_packages"]
    receipt.details = {"python": python["executable"], "wheels": list(map(str, wheels))}
    restore(session, receipt)
    if not session.params["python"]:  # Or a package that wants another TensorRT would quietly bring its own.
        receipt.details["pip_constraints"] = [f"{name}=={its}" for name, its in receipt.details["versions"].items()]


def _fetch(session: Session, python: str) -> list[Path]:
    """The wheels are kept in the prefix, for a rollback."""
    requirements = session.data["bindings_packages"]
    # No dependencies, and no pip run by an old release's setup.py: either would bring a second copy of the libraries.
    env = {**session.env, "NVIDIA_TENSORRT_DISABLE_INTERNAL_PIP": "1"}
    with session.scratch() as folder:
        arguments = ["wheel", "--no-deps", f"--wheel-dir={folder}", *index_options(session), *requirements]
        pip.run(session, python, arguments, "Fetching TensorRT's Python bindings", env, unpinned=requirements)
        kept = {wheel: session.prefix.home / COMPONENT / wheel.name for wheel in sorted(folder.glob("*.whl"))}
        for wheel, place in kept.items():
            link_or_copy(wheel, place)
    return list(kept.values())


def _prove(session: Session, receipt: Receipt) -> Iterator[Check]:
    python, modules = receipt.details["python"], receipt.details["modules"]
    if not modules:
        yield skipped("import", f"this TensorRT has no bindings for {python}")
        return
    env = session.stack_env()
    if session.prefix.active_version("tensorrt") != receipt.version and not receipt.inputs["follows_active"]:
        folder = session.prefix.version_link("tensorrt", receipt.version) / "lib"
        env["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, [str(folder), env.get("LD_LIBRARY_PATH")]))
    for module in modules:
        done = session.run([python, "-B", "-c", _IMPORT, module], f"Importing {module}", env=env)
        found = json.loads(done.output[done.output.rindex('{"module"') :].splitlines()[0])
        for path, version in [*found["libraries"], found["module"]]:
            if not agree(version, receipt.version):
                reason = f", because {loader.why(path, env)}" if [path, version] in found["libraries"] else ""
                message = f"{python} loads {path} (TensorRT {version}) and not {receipt.version}{reason}."
                raise StackError("library-shadowed", message, rivals.REMEDY)
    yield passed("import", f"{python} imports {', '.join(modules)}")


PROOF = Proof(COMPONENT, _prove)
