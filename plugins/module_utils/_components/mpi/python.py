"""The module `mpi_python`: ties a Python's mpi4py to the stack's MPI, and proves that they work together."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, Iterator

from ..._base import options
from ..._base.errors import StackError
from ..._base.files import remove, write_text
from ..._install.ensure import ensure
from ..._install.transaction import Transaction
from ..._runtime.checks import Check, Proof, passed
from ..._runtime.session import Session
from ..._state import distributions, manifest, receipts, watches
from ..._state.receipts import Receipt
from ..._tools import pip
from .. import python_env
from . import identity, ranks

OPTIONS: options.Options = {**options.INSTALL, "python": {"type": "str"}}
_HINT = "gpufleet-mpi4py.pth"
_PROGRAM = """
from mpi4py.MPI import COMM_WORLD as world
print("rank %d of %d sums %d\\n" % (world.rank, world.size, world.allreduce(world.rank + 1)), end="", flush=True)
"""
_LOADED = "import mpi4py; mpi4py.rc.initialize = False; from mpi4py import MPI; print(open('/proc/self/maps').read())"


def run(session: Session) -> dict[str, Any]:
    return ensure(session, _install, PROOF, lambda transaction, receipt: remove(Path(receipt.path, _HINT)))


def mixed_error(python: str, theirs: str, ours: str) -> StackError:
    message = f"The mpi4py of {python} is for {theirs}, and this stack's MPI is {ours}. One process cannot hold both."
    remedy = "Remove it (conda remove --force mpi4py), set force: true to have it replaced, or use the method existing."
    return StackError("mpi-mixed-implementations", message, remedy)


def _install(transaction: Transaction, receipt: Receipt) -> None:
    session = transaction.session
    python, mpi = python_env.target(session), _active_mpi(session)
    receipt.path, receipt.details = python["site_packages"], {"python": python["executable"]}
    # mpi4py's wheels load whichever MPI they find first, and a conda environment's own comes before the stack's.
    library = session.prefix.active_link("mpi") / "lib" / mpi.details["soname"]
    write_text(Path(receipt.path, _HINT), f"import os; os.environ.setdefault('MPI4PY_LIBMPI', {str(library)!a})\n")
    other = _other_library(session, python["executable"], mpi)
    if other:
        if not (session.params["force"] or python["prefix"].startswith(f"{session.prefix.home}/")):
            remove(Path(receipt.path, _HINT))
            raise mixed_error(python["executable"], other, identity.TITLES[mpi.details["implementation"]])
        arguments = ["install", "--force-reinstall", "--no-deps", "--only-binary=:all:", *session.data["pip"]]
        pip.run(session, python["executable"], arguments, "Replacing an mpi4py that is for another MPI")
        remove(receipts.path_of(session.prefix, "wheel-mpi4py"))
    found = distributions.installed(receipt.path).get("mpi4py")
    receipt.version = found.version if found else "unknown"
    receipt.files = manifest.record(receipt.path, [_HINT])
    receipt.watches = [watches.link(str(session.prefix.active_link("mpi")))]


def _active_mpi(session: Session) -> Receipt:
    version = session.prefix.active_version("mpi")
    receipt = receipts.read(receipts.path_of(session.prefix, f"mpi-{version}"))
    if not receipt:
        raise StackError("mpi-library-missing", "This stack has no MPI yet.", "Declare gpufleet_mpi.")
    return receipt


def _other_library(session: Session, python: str, mpi: Receipt) -> str | None:
    """The MPI library that mpi4py loads, or fails to load, if that is not the stack's."""
    done = session.run([python, "-sBc", _LOADED], "Importing mpi4py", env=session.stack_env(), check=False)
    if done.status and "No module named 'mpi4py'" in done.output:
        raise StackError("package-missing", f"{python} has no mpi4py.", "Install it with pip_packages or build_wheel.")
    if done.status:
        missing = re.search(r"(libmpi\w*\.so[.\d]*): cannot open|undefined symbol: \w*mpi\w*", done.output, re.I)
        return (missing[1] or "another MPI") if missing else None
    loaded = map(Path, set(re.findall(r" (/.*/libmpi(?:ch)?\.so[.\d]*)$", done.output, re.M)))
    return next((str(path) for path in loaded if not path.samefile(Path(mpi.path, "lib", mpi.details["soname"]))), None)


def _prove(session: Session, receipt: Receipt) -> Iterator[Check]:
    python, mpi = receipt.details["python"], _active_mpi(session)
    other = _other_library(session, python, mpi)
    if other:
        raise mixed_error(python, other, identity.TITLES[mpi.details["implementation"]])
    yield passed("run", ranks.run_two(session, mpi, [python, "-sBc", _PROGRAM], session.stack_env()))


PROOF = Proof("mpi4py", _prove)
