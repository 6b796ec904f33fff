"""Makes a platform that is on the host a part of the stack. Its own files are never changed or removed."""

from __future__ import annotations

import glob
import os

from ..._base import options
from ..._facts.platforms.description import Platform
from ..._install.ensure import ensure
from ..._install.transaction import Transaction
from ..._runtime.call import Result
from ..._runtime.session import Session
from ..._state import watches
from ..._state.receipts import Receipt
from ..._tools import vendor_builds
from . import proof

OPTIONS: options.Options = dict(options.INSTALL)

_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_SEARCH_PATHS = {
    *("PATH", "LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"),
    *("CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH", "PYTHONPATH", "MANPATH"),
}


def run(session: Session) -> Result:
    return ensure(session, _install, proof.COMPONENT, _uninstall)


def _install(transaction: Transaction, receipt: Receipt) -> None:
    adopt(transaction.session, receipt, Platform(**transaction.session.payload(proof.Payload)["platform"]))


def _uninstall(transaction: Transaction, receipt: Receipt) -> None:
    vendor_builds.forget(transaction.prefix)


def adopt(session: Session, receipt: Receipt, platform: Platform) -> None:
    """Has env.sh give what the platform's environment adds to a bare one."""
    bare = {"PATH": os.pathsep.join(_SYSTEM_PATH), "HOME": os.path.expanduser("~")}
    added = {name: value for name, value in platform.environment(bare).items() if bare.get(name) != value}
    for name, value in added.items():
        if not name.isidentifier():  # A function that the vendor's script exports, as BASH_FUNC_name%%.
            continue
        if name in _SEARCH_PATHS or value.endswith(":"):
            folders = [folder for folder in value.split(":") if folder.startswith("/") and folder not in _SYSTEM_PATH]
            receipt.search_paths[name] = list(dict.fromkeys(folders))
        else:
            receipt.variables[name] = value
    receipt.path, receipt.version = platform.path, platform.version
    receipt.rank = 60  # After libraries at exact versions, which have to win over the platform's own copies.
    receipt.details_as(proof.Details)["platform"] = platform.to_dict()
    receipt.watches.append(watches.stamp(platform.compiler))
    if platform.traits.script:
        receipt.watches.append(watches.stamp(os.path.join(platform.path, platform.traits.script)))
    if vendor_builds.names(session, platform):
        vendor_builds.pin(session, platform)
        constraints = session.prefix.vendor_constraints
        receipt.variables["PIP_CONSTRAINT"] = constraints.as_uri()  # An address, since pip splits at spaces.
        receipt.watches.append(watches.names(glob.escape(str(constraints))))
