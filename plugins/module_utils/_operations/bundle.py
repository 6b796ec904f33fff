"""The module `stack_bundle`: a host's part in making a bundle, and in installing from one."""

from __future__ import annotations

import os
import sys
from typing import Any

from .._base import archives, options
from .._base.files import locked, remove
from .._facts import package_query
from .._net.pip_settings import pip_settings
from .._runtime import artifacts
from .._runtime.session import Session
from .._tools.packages.host import package_manager

OPTIONS: options.Options = dict(options.HOST)


def run(session: Session) -> dict[str, Any]:
    if "artifacts" in session.data:
        return {"supplies": {kind: _unpacked(session, kind) for kind in session.data["artifacts"]}}
    files = package_manager(session).configuration() if package_query.manager_name() else {}
    return {"package_files": files, "pip": pip_settings(sys.executable, session.env)}


def _unpacked(session: Session, kind: str) -> str:
    folder = session.work_dir / "cache" / "supplies" / session.data["artifacts"][kind][1][:16]
    with locked(folder.with_suffix(".lock"), session.progress):
        if not folder.is_dir():
            archive, staging = artifacts.obtain(session, kind).path, folder.with_suffix(".partial")
            session.progress(f"unpacking the bundle's {kind} packages")
            remove(staging)
            archives.unpack(archive, staging)
            os.rename(staging, folder)
            if session.work_dir / "downloads" in archive.parents and session.data["artifacts"][kind][0] != str(archive):
                remove(archive.parent)
    return str(folder)
