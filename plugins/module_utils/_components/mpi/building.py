"""The module `mpi_build`: an MPI that is compiled once for the fleet."""

from __future__ import annotations

from pathlib import Path
from typing import Iterator

from ..._base import options
from ..._base.errors import StackError
from ..._base.files import read_link, remove, write_link
from ..._build import archive, produce, sources
from ..._build.options import BUILD
from ..._install.component import HostComponent
from ..._install.ensure import ensure
from ..._install.transaction import Transaction
from ..._runtime.call import Result
from ..._runtime.checks import Check
from ..._runtime.session import Session
from ..._state.receipts import Receipt
from . import installation, layout
from .proof import COMPONENT
from .ranks import Details

OPTIONS: options.Options = {
    **installation.SHARED,
    **options.SOURCE,
    **BUILD,
    "configure_args": {"type": "list", "elements": "str", "default": []},
}
INNER = "mpi"
"""The folder within the installation that `configure` gets as its prefix."""


def run(session: Session) -> Result:
    product = produce.if_needed(session)

    def install(transaction: Transaction, receipt: Receipt) -> None:
        if not product:
            raise StackError("interrupted", "Another run changed this MPI meanwhile.", "Run again.")
        folder = Path(receipt.path)
        archive.unpack(session, product.file, folder / INNER)
        layout.write_programs(folder, f"{folder / INNER}/bin/{{}}", {})
        for name in ("include", "lib"):
            write_link(folder / name, f"{INNER}/{name}")
        receipt.search_paths = {"LD_LIBRARY_PATH": ["lib"], "PKG_CONFIG_PATH": ["lib/pkgconfig"]}
        installation.describe(receipt, layout.by_soname(folder / "lib" / "libmpi.so"))
        receipt.details_as(Details)["key"] = product.key
        receipt.watches = sources.watches(session, produce.declared(session).spec)

    result = ensure(session, install, HostComponent(COMPONENT.name, _prove_in_place, proves_in_use=True))
    return {**result, "built": bool(product and product.built)}


def _prove_in_place(session: Session, receipt: Receipt) -> Iterator[Check]:
    """It works only at the path that it was configured for, so its version's link comes first, and goes if it fails."""
    link = session.prefix.path / receipt.id
    before = read_link(link)
    write_link(link, session.prefix.link_target(receipt.path))
    try:
        yield from COMPONENT.prove(session, receipt)
    except StackError:
        if before:
            write_link(link, before)
        else:
            remove(link)
        raise
