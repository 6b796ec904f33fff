"""The module `stack_bundle`: a host's part in making a bundle, and in installing from one."""

from __future__ import annotations

import os
import sys

from .._base import archives, options
from .._base.files import locked, remove
from .._facts import package_query
from .._net.pip_settings import pip_settings
from .._runtime import artifacts
from .._runtime.call import Result
from .._runtime.session import Session
from .._tools.packages.host import package_manager

OPTIONS: options.Options = dict(options.HOST)


def run(session: Session) -> Result:
    if "artifacts" in session.call:
        return {"bundled": {kind: _unpacked(session, kind) for kind in session.call["artifacts"]}}
    files = package_manager(session).configuration() if package_query.manager_name() else {}
    return {"package_files": files, "pip": pip_settings(sys.executable, session.env)}


def _unpacked(session: Session, kind: str) -> str:
    source, sha256, _ = session.call["artifacts"][kind]
    folder = session.work_dir / "cache" / "supplies" / str(sha256)[:16]
    with locked(folder.with_suffix(".lock"), session.progress):
        if not folder.is_dir():
            archive, staging = artifacts.obtain(session, kind).path, folder.with_suffix(".partial")
            session.progress(f"unpacking the bundle's {kind} packages")
            remove(staging)
            archives.unpack(archive, staging)
            os.rename(staging, folder)
            if session.work_dir / "downloads" in archive.parents and source != str(archive):
                remove(archive.parent)
    return str(folder)
