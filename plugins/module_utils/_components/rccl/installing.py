"""Installs an RCCL that was built, here or elsewhere in the fleet, or adopts the one that the platform ships."""

from __future__ import annotations

import functools
import os
from pathlib import Path

from ..._base import options
from ..._base.errors import StackError
from ..._build import archive, produce, sources
from ..._build.messages import BuildPayload
from ..._build.options import BUILD
from ..._build.products import Product
from ..._facts.platforms.description import Platform
from ..._inspect.report import inspect
from ..._install.ensure import ensure
from ..._install.transaction import Transaction
from ..._runtime import current_platform
from ..._runtime.call import Result
from ..._runtime.session import Session
from ..._state import watches
from ..._state.receipts import Receipt
from . import fitting, proof
from .releases import Releases, require_version

OPTIONS: options.Options = {
    **options.INSTALL,
    **options.SOURCE,
    **BUILD,
    "version": options.VERSION,
    "method": {"type": "str", "choices": ["auto", "build", "existing"], "default": "auto"},
    "git": {"type": "str"},
    "ref": {"type": "str"},
    "rocm_path": {"type": "str"},
}

_LIBRARIES = ("lib*/librccl.so*", "lib/*/librccl.so*", "rccl/lib*/librccl.so*")


def run(session: Session) -> Result:
    product = None
    if produce.is_needed(session):
        product = produce.if_needed(session, fitting.fit) if "build" in session.payload(BuildPayload) else None
        _learn_version(session, product)
    result = ensure(session, functools.partial(_install, product), proof.COMPONENT)
    return {**result, "built": bool(product and product.built)}


def _learn_version(session: Session, product: Product | None) -> None:
    """The installation is named by what the library answers, which the plan could only guess."""
    platform = _platform(session)
    with session.scratch() as folder:
        _fill(session, product, platform, folder)
        version, _unused = proof.loaded_version(session, _library(folder), platform.environment(session.env))
    require_version(version, session.payload(fitting.Payload)["asked_version"])
    session.call["wanted"] = {**vars(session.wanted), "id": f"rccl-{version}", "version": version}


def _install(product: Product | None, transaction: Transaction, receipt: Receipt) -> None:
    session, folder, platform = transaction.session, Path(receipt.path), _platform(transaction.session)
    _fill(session, product, platform, folder)
    library = _library(folder).relative_to(folder)
    for name in ("lib", "include"):  # Before 5.2, both are in a folder of their own.
        if not os.path.lexists(folder / name) and (folder / "rccl" / name).exists():
            os.symlink(f"rccl/{name}", folder / name)
    own = str(library.parent)
    receipt.homes = ["RCCL_ROOT", "RCCL_HOME"]
    receipt.search_paths = {"LD_LIBRARY_PATH": [own], "LIBRARY_PATH": [own], "CMAKE_PREFIX_PATH": ["."]}
    receipt.search_paths["CPATH"] = [name for name in ("include", "include/rccl") if (folder / name).is_dir()]
    if platform.home != "/usr":  # So that this RCCL loads from its own modulefile alone.
        receipt.search_paths["LD_LIBRARY_PATH"] += platform.library_folders()
    receipt.inputs["platform_version"] = platform.version
    receipt.watches = [watches.stamp(platform.compiler)]
    receipt.details = {
        "library": str(library),
        "platform": platform.to_dict(),
        "needed_targets": product.provenance["gpu_targets"] if product else session.payload(fitting.Payload)["targets"],
        "gpu_targets": platform.language.targets_in(inspect(str((folder / library).resolve()))),
    }
    if product:
        _note_build(session, receipt, product, platform)
    else:
        receipt.watches.append(watches.stamp(os.path.realpath(folder / library)))


def _note_build(session: Session, receipt: Receipt, product: Product, platform: Platform) -> None:
    spec = produce.declared(session).spec
    receipt.watches += sources.watches(session, spec)
    details = receipt.details_as(proof.Details)
    details.update(
        {
            "key": product.key,
            "pins": product.provenance["pins"],
            "default_ref": session.payload(fitting.Payload)["default_ref"],
        }
    )
    details["gpu_targets"] = details["gpu_targets"] or product.provenance["gpu_targets"]
    caution = Releases(session.payload(fitting.Payload)["releases"]).caution(receipt.version, platform)
    if caution:
        session.warn(caution)


def _platform(session: Session) -> Platform:
    platform = current_platform.find(session, session.payload(fitting.Payload)["platform_path"])
    assert platform
    return platform


def _fill(session: Session, product: Product | None, platform: Platform, folder: Path) -> None:
    if product:
        archive.unpack(session, product.file, folder)
        return
    shipped = platform.library(platform.traits.collectives_library)
    if not shipped:
        remedy = "Install the vendor's RCCL package, or name a source to build in src, or in git and ref."
        raise StackError("shared-library-missing", f"{platform} has no {platform.traits.collectives_library}.", remedy)
    home = Path(platform.home)
    headers = [path for each in ("include/rccl", "include/rccl.h", "rccl/include/rccl.h") for path in home.glob(each)]
    for name, files in (("lib", sorted(Path(shipped).parent.glob("librccl.so*"))), ("include", headers)):
        (folder / name).mkdir()
        for link, target in {file.name: file for file in reversed(files)}.items():
            os.symlink(target, folder / name / link)


def _library(folder: Path) -> Path:
    library = next((path for pattern in _LIBRARIES for path in sorted(folder.glob(pattern)) if path.exists()), None)
    if not library:
        message = "The build installed no librccl.so in lib/."
        raise StackError("incomplete-install", message, "Take BUILD_STATIC or the install folders out of cmake_args.")
    return library
