"""The archives in which sources and native builds travel between the controller and hosts."""

from __future__ import annotations

import gzip
import io
import os
import tarfile
from pathlib import Path
from typing import Mapping

from .._runtime.session import Session


def pack(members: Mapping[str, str | bytes], archive: Path) -> None:
    """`members` has each file's path, or its contents, by its name in the archive."""
    archive.parent.mkdir(parents=True, exist_ok=True)
    with gzip.GzipFile(archive, "wb", compresslevel=1, mtime=0) as stream, tarfile.open(
        fileobj=stream, mode="w"
    ) as tar:
        for name, member in members.items():
            if isinstance(member, bytes):
                header = tarfile.TarInfo(name)
                header.size = len(member)
                tar.addfile(header, io.BytesIO(member))
            else:
                tar.add(member, name, recursive=False, filter=_anonymous)


def pack_folder(folder: Path, archive: Path) -> None:
    paths = (os.path.join(parent, name) for parent, folders, files in os.walk(folder) for name in (*folders, *files))
    pack({os.path.relpath(path, folder): path for path in sorted(paths)}, archive)


def unpack(session: Session, archive: Path, folder: Path) -> None:
    """Only for what `pack` made. Unlike a download, a source may hold links that lead anywhere."""
    folder.mkdir(parents=True, exist_ok=True)
    session.run(["tar", "--no-same-owner", "-xzf", archive], f"Unpacking {archive.name}", cwd=folder)


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member
