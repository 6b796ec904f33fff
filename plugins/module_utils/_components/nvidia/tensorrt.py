"""Installs TensorRT from NVIDIA's archive or its pip packages."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase
from pathlib import Path

from ..._base import archives
from ..._base.files import remove
from ..._base.options import INPUT, INSTALL, SOURCE, VERSION, Options
from ..._install.ensure import ensure
from ..._install.transaction import Transaction
from ..._runtime import artifacts
from ..._runtime.call import Result
from ..._runtime.session import Session
from ..._state import manifest
from ..._state.receipts import Receipt
from ..._state.wanted import Wanted
from ..._tools import pip_unpacking
from ..._tools.cuda_layout import add_linker_names
from ..._tools.packages.host import install_needed
from . import bindings, products, rivals
from .proof import COMPONENT

OPTIONS: Options = {
    **INSTALL,
    **SOURCE,
    "version": {**VERSION, "required": True},
    "cuda_version": VERSION,
    "method": {**INPUT, "type": "str", "choices": ["tarball", "pip"], "default": "tarball"},
    "runtime": {**INPUT, "type": "str", "choices": ["full", "lean", "dispatch"], "default": "full"},
    "exclude": {**INPUT, "type": "list", "elements": "str", "default": []},
    "accept_eula": {"type": "bool", "default": False},
    "python": {"type": "str"},
}


def run(session: Session) -> Result:
    if session.params["method"] == "pip" and any(
        each["present"] for each in session.payload(bindings.Payload)["bindings"]
    ):
        bindings.supply(session)  # Now, since asking starts this call anew, and it would forget what it has changed.
    result = ensure(session, _install, COMPONENT)
    for wanted in (Wanted(**each) for each in session.payload(bindings.Payload)["bindings"]):
        # While the old installation stays in use, its bindings have to stay too.
        waits = session.wanted.activate or session.prefix.active_version("tensorrt") == wanted.version
        if not (wanted.present and waits and not result["active"]):
            result["changes"] += bindings.bring_about(session, wanted)["changes"]
    return rivals.reported(session, {**result, "changed": bool(result["changes"])})


def _install(transaction: Transaction, receipt: Receipt) -> None:
    session, folder = transaction.session, Path(receipt.path)
    if session.params["method"] == "pip":
        options = ["--no-deps"]
        pip_unpacking.unpack(
            session, session.payload(bindings.Payload)["library_packages"], "tensorrt*_libs", folder / "lib", options
        )
        remove(folder / "lib/__init__.py")
    else:
        _from_archive(session, receipt)
    for name in list(manifest.walk(receipt.path)):
        if any(fnmatchcase(os.path.basename(name), pattern) for pattern in session.params["exclude"]):
            remove(folder / name)
    add_linker_names(folder / "lib")
    products.export(receipt)


def _from_archive(session: Session, receipt: Receipt) -> None:
    folder = Path(receipt.path)
    install_needed(session)
    with artifacts.using(session, "archive") as archive:
        session.progress(f"unpacking {archive.path.name}")
        archives.unpack(archive.path, folder, strip_top=True)
        receipt.inputs["sha256"] = archive.sha256
        for name in ("bin", "include", "lib"):
            target = next(folder.glob(f"targets/*/{name}"), None)
            if target and not os.path.lexists(folder / name):
                os.symlink(target.relative_to(folder), folder / name)
        products.libraries_in(receipt)
    if session.params["python"]:  # Better to fail now than after the switch.
        bindings.wheels_for(session, folder)
