"""The module `stack_bundle`: a host's part in making a bundle, and in installing from one."""

from __future__ import annotations

import base64
import os
import re
import sys

from .._base import archives, options
from .._base.files import locked, read_text, remove
from .._facts import package_query
from .._net.pip_settings import pip_settings
from .._runtime import artifacts
from .._runtime.call import Result
from .._runtime.session import Session
from .._tools.packages.host import package_manager
from .._tools.packages.manager import Manager

OPTIONS: options.Options = dict(options.HOST)


def run(session: Session) -> Result:
    if "artifacts" in session.call:
        return {"bundled": {kind: _unpacked(session, kind) for kind in session.call["artifacts"]}}
    files = configuration(package_manager(session)) if package_query.manager_name() else {}
    return {"package_files": files, "pip": pip_settings(sys.executable, session.env)}


def _unpacked(session: Session, kind: str) -> str:
    source, sha256, _unused = session.call["artifacts"][kind]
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


def configuration(manager: Manager) -> dict[str, str]:
    """What another machine needs to fetch this host's packages: settings, sources and keys, in base64 by path."""
    texts = "\n".join(read_text(path) or "" for path in manager.source_files())
    keys = re.findall(r"(?i)(?:signed-by[=:] *|file://)(/[^\s,\]]+)", texts)
    paths = [path for pattern in manager.settings_files for path in manager.root.glob(pattern)]
    paths += [
        *manager.source_files(),
        *(path for key in keys for path in manager.root.glob(re.sub(r"\$\w+", "*", key[1:]))),
    ]
    readable = (path for path in paths if path.is_file() and os.access(path, os.R_OK))
    return {str(path): base64.b64encode(path.read_bytes()).decode() for path in readable}
