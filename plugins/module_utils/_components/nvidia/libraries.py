"""Installs cuDNN, NCCL or cuBLAS as a folder with `include/` and `lib/`, whichever way it arrives."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TypedDict

from ..._base import archives, options
from ..._base.files import remove, write_link
from ..._facts import package_query
from ..._install.ensure import ensure
from ..._install.transaction import Transaction
from ..._runtime import artifacts
from ..._runtime.call import Result
from ..._runtime.session import Session
from ..._state import watches
from ..._state.receipts import Receipt
from ..._tools import pip_unpacking
from ..._tools.cuda_layout import add_linker_names
from ..._tools.packages.host import package_manager
from . import products, rivals
from .proof import COMPONENT

NAMES = ["cublas", "cudnn", "nccl"]
OPTIONS: options.Options = {
    **options.INSTALL,
    **options.SOURCE,
    "name": {"type": "str", "choices": NAMES, "required": True},
    "version": {**options.VERSION, "required": True},
    "cuda_version": options.VERSION,
    "method": {"type": "str", "choices": ["redist", "pip", "system"]},
}


class Payload(TypedDict):
    pip: list[str]


def run(session: Session) -> Result:
    return rivals.reported(session, ensure(session, _install, COMPONENT))


def _install(transaction: Transaction, receipt: Receipt) -> None:
    methods = {"redist": _from_archive, "pip": _from_pip, "system": _from_system}
    methods[receipt.inputs["method"]](transaction.session, receipt)
    add_linker_names(Path(receipt.path, "lib"))
    products.export(receipt)


def _from_archive(session: Session, receipt: Receipt) -> None:
    folder = Path(receipt.path)
    with artifacts.using(session, "archive") as archive:
        session.progress(f"unpacking {archive.path.name}")
        archives.unpack(archive.path, folder, strip_top=True)
        receipt.inputs["sha256"] = archive.sha256
        if (folder / "lib64").is_dir() and not os.path.lexists(folder / "lib"):
            os.symlink("lib64", folder / "lib")
        products.libraries_in(receipt)


def _from_pip(session: Session, receipt: Receipt) -> None:
    folder = Path(receipt.path)
    pip_unpacking.unpack(session, session.payload(Payload)["pip"], "nvidia/*", folder, ["--no-deps"])
    for marker in list(folder.rglob("__init__.py")):
        remove(marker)


def _from_system(session: Session, receipt: Receipt) -> None:
    """Makes a folder of links to the packages' files, so that builds find the same layout as with other methods."""
    packages = [package_query.Package.parse(text) for text in session.call["system_packages"]]
    manager = package_manager(session)
    manager.install(packages, lift_holds=session.params["force"])
    names = [package.name for package in packages]
    receipt.watches = [watches.packages(names)]
    receipt.details = {"system_packages": names}
    lister = ["dpkg-query", "--listfiles"] if manager.name == "apt" else ["rpm", "--query", "--list"]
    for path in session.run([*lister, *names], "Listing the packages' files").output.splitlines():
        name = os.path.basename(path)
        if name.endswith(".h"):
            # cuDNN's packages have cudnn_v9.h, and leave cudnn.h to the system's alternatives.
            write_link(
                Path(receipt.path, "include", re.sub(r"_v\d\.h$", ".h", name) if "cudnn" in name else name), path
            )
        elif re.fullmatch(r"lib.*\.so[.\d]*", name) and "/stubs/" not in path:
            write_link(Path(receipt.path, "lib", name), path)
