"""The module `nccl_build`: an NCCL that is compiled once for the fleet, and proved as NVIDIA's own builds are."""

from __future__ import annotations

from pathlib import Path

from ..._base import options
from ..._base.errors import StackError
from ..._base.files import read_text
from ..._build import archive, produce, sources
from ..._build.options import BUILD
from ..._build.toolchain import Toolchain
from ..._build.tree import Tree
from ..._inspect.report import inspect
from ..._install.ensure import ensure
from ..._install.transaction import Transaction
from ..._runtime.call import Result
from ..._runtime.session import Session
from ..._state.receipts import Receipt
from ..rccl.releases import VERSION_FILE, stated_version
from . import products, rivals
from .proof import COMPONENT

OPTIONS: options.Options = {
    **options.INSTALL,
    **options.SOURCE,
    **BUILD,
    "version": options.VERSION,
    "git": {"type": "str"},
    "ref": {"type": "str"},
    "cuda_home": {"type": "str"},
}


def run(session: Session) -> Result:
    product = produce.if_needed(session, _require_version)

    def install(transaction: Transaction, receipt: Receipt) -> None:
        if not product:
            raise StackError("interrupted", "Another run changed this NCCL meanwhile.", "Run again.")
        toolchain = produce.declared(session)
        archive.unpack(session, product.file, Path(receipt.path))
        _require_targets(toolchain, products.libraries_in(receipt)[0])
        products.export(receipt)
        receipt.details = {"key": product.key, "pins": product.provenance["pins"]}
        receipt.watches = [*sources.watches(session, toolchain.spec), *toolchain.watches()]

    result = rivals.reported(session, ensure(session, install, COMPONENT))
    return {**result, "built": bool(product and product.built)}


def _require_version(toolchain: Toolchain, tree: Tree) -> None:
    """The proof would find the same, after the compile."""
    found, declared = stated_version(read_text(tree.source / VERSION_FILE) or ""), toolchain.spec.version
    if not found:
        message = f"This source is not NCCL's: it lacks {VERSION_FILE}."
        raise StackError("bad-project", message, "Name NCCL's own folder or archive in src.")
    if not products.agree(found, declared):
        message = f"This source is NCCL {found}, and not {declared}."
        raise StackError("wrong-version", message, f'Set version: "{found}", or name another source.')


def _require_targets(toolchain: Toolchain, library: Path) -> None:
    platform = toolchain.platform
    missing = platform and platform.missing_targets(inspect(str(library.resolve())), toolchain.targets)
    if missing:
        message = f"The NCCL that was built has no code for {', '.join(missing)}."
        raise StackError("unsupported-gpu-arch", message, "See that no patch or variable overrides NVCC_GENCODE.")
