"""Unpacks archives, and refuses those with a member that would land outside the folder."""

from __future__ import annotations

import contextlib
import fcntl
import importlib
import os
import shutil
import stat
import subprocess
import sys
import tarfile
import zipfile
import zlib
from pathlib import Path
from typing import IO, Iterator

from .errors import StackError
from .files import BLOCK, remove

# By magic number: a program, and the Python module that stands in for it. Either runs beside us, on another core.
# GNU gzip is passed over, since zlib is faster.
_DECOMPRESSORS = {
    b"\x1f\x8b": (["pigz", "-dc"], "gzip"),
    b"\xfd7zXZ": (["xz", "-dc", "-T0"], "lzma"),
    b"BZh": (["bzip2", "-dc"], "bz2"),
    b"\x28\xb5\x2f\xfd": (["zstd", "-dcq", "--long=31"], "compression.zstd"),
}
_IN_PYTHON = "import shutil, sys, {0}; shutil.copyfileobj({0}.open(sys.stdin.buffer), sys.stdout.buffer, 1 << 18)"
_F_SETPIPE_SZ = 1031  # fcntl has the name from Python 3.10.


def unpack(archive: Path, folder: Path, strip_top: bool = False) -> None:
    """Unpacks a tar or zip file. `strip_top` merges the contents of its one top folder into `folder`."""
    target = folder / ".gpufleet-unpacking" if strip_top else folder
    target.mkdir(parents=True, exist_ok=True)
    writer = _Writer(archive, target)
    with open(archive, "rb") as stream:
        magic = stream.read(6)
    try:
        if magic.startswith(b"PK"):
            _unpack_zip(archive, writer)
        else:
            _unpack_tar(archive, magic, writer)
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, zlib.error) as error:
        raise _damaged(archive, str(error)) from None
    top = target
    if strip_top:
        entries = list(target.iterdir())
        top = entries[0] if len(entries) == 1 and entries[0].is_dir() and not entries[0].is_symlink() else target
    writer.check_links(top)
    if strip_top:
        merge(top, folder)
        remove(target)


def merge(source: Path, destination: Path) -> None:
    """Moves the contents of one folder into another, joining folders of the same name."""
    destination.mkdir(parents=True, exist_ok=True)
    for entry in list(source.iterdir()):
        if entry.is_dir() and not entry.is_symlink() and (destination / entry.name).is_dir():
            merge(entry, destination / entry.name)
        else:
            os.replace(entry, destination / entry.name)


class _Writer:
    """Writes members with our own owner and sane modes, and never through a link that leaves the folder."""

    def __init__(self, archive: Path, folder: Path) -> None:
        self._archive = archive
        self._root = os.path.realpath(folder)
        self._links: list[str] = []

    def folder(self, name: str) -> None:
        os.makedirs(self._inside(os.path.realpath(os.path.join(self._root, name)), name), exist_ok=True)

    def file(self, name: str, content: IO[bytes], mode: int, mtime: float | None) -> None:
        path = self._place(name)
        with open(path, "xb") as stream:
            shutil.copyfileobj(content, stream, BLOCK)
        os.chmod(path, 0o755 if mode & 0o100 else 0o644)
        if mtime is not None:
            os.utime(path, (mtime, mtime))

    def symlink(self, name: str, target: str) -> None:
        path = self._place(name)
        os.symlink(target, path)
        self._links.append(path)

    def hardlink(self, name: str, target: str) -> None:
        os.link(self._inside(os.path.realpath(os.path.join(self._root, target)), name), self._place(name))

    def check_links(self, top: Path) -> None:
        """Done last, since a later member can change where an earlier link leads."""
        self._root = os.path.realpath(top)
        for path in filter(os.path.islink, self._links):
            name = f"{os.path.relpath(path, self._root)} -> {os.readlink(path)}"
            self._inside(os.path.realpath(path), name)

    def _place(self, name: str) -> str:
        parent, leaf = os.path.split(os.path.normpath(os.path.join(self._root, name)))
        path = self._inside(os.path.join(os.path.realpath(parent), leaf), name)
        self._inside(os.path.dirname(path), name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        remove(Path(path))
        return path

    def _inside(self, path: str, name: str) -> str:
        if path != self._root and not path.startswith(self._root + os.sep):
            raise StackError(
                "unsafe-archive",
                f"{self._archive.name} has a member that leads outside its folder: {name}.",
                "Do not use this archive; get it again from its maker.",
            )
        return path


def _unpack_tar(archive: Path, magic: bytes, writer: _Writer) -> None:
    with _decompressed(archive, magic) as stream, tarfile.open(fileobj=stream, mode="r|*", bufsize=1 << 16) as tar:
        for member in tar:
            if member.isdir():
                writer.folder(member.name)
            elif member.issym():
                writer.symlink(member.name, member.linkname)
            elif member.islnk():
                writer.hardlink(member.name, member.linkname)
            elif member.isfile():
                content = tar.extractfile(member)
                assert content
                writer.file(member.name, content, member.mode, member.mtime)


def _unpack_zip(archive: Path, writer: _Writer) -> None:
    with zipfile.ZipFile(archive) as zipped:
        for member in zipped.infolist():
            mode = member.external_attr >> 16
            if member.is_dir():
                writer.folder(member.filename)
            elif stat.S_ISLNK(mode):
                writer.symlink(member.filename, zipped.read(member).decode())
            else:
                with zipped.open(member) as content:
                    writer.file(member.filename, content, mode, None)


@contextlib.contextmanager
def _decompressed(archive: Path, magic: bytes) -> Iterator[IO[bytes]]:
    command = _decompressor(archive, magic)
    with open(archive, "rb") as stream:
        if command is None:
            yield stream
            return
        with subprocess.Popen(command, stdin=stream, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            assert process.stdout
            with contextlib.suppress(OSError):  # So that it need not wait while we write.
                fcntl.fcntl(process.stdout, _F_SETPIPE_SZ, BLOCK)
            yield process.stdout
            complaint = process.communicate()[1].decode("utf-8", "replace").strip()
        if process.returncode:
            raise _damaged(archive, complaint.rpartition("\n")[2])


def _decompressor(archive: Path, magic: bytes) -> list[str] | None:
    for start, (command, module) in _DECOMPRESSORS.items():
        if magic.startswith(start):
            if shutil.which(command[0]):
                return command
            try:
                importlib.import_module(module)
            except ImportError:
                remedy = f"Install the package that has {command[0]}."
                raise StackError("package-missing", f"Unpacking {archive.name} needs {command[0]}.", remedy) from None
            return [sys.executable, "-I", "-c", _IN_PYTHON.format(module)]
    return None


def _damaged(archive: Path, why: str) -> StackError:
    return StackError(
        "download-corrupt", f"{archive.name} is not a whole archive: {why}.", "Get it again, with a checksum."
    )
