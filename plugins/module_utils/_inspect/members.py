"""The files of a wheel, an sdist or a folder, or a lone binary, read where they are and within limits."""

from __future__ import annotations

import functools
import os
import struct
import tarfile
import zipfile
import zlib
from typing import IO, Callable, Iterator, cast

from .._base.errors import StackError
from . import binary
from .content import PAGE_SIZE, Content, FileContent, Malformed, StreamContent

try:
    from isal import isal_zlib as fast_zlib
except ImportError:  # as on most hosts
    fast_zlib = zlib  # type: ignore[misc]
try:
    from lzma import LZMAError
except ImportError:  # a Python built without liblzma
    LZMAError = EOFError  # type: ignore[assignment,misc]

MAX_MEMBERS = 250_000
MAX_UNPACKED_BYTES = 32 << 30
MAX_EXPANSION = 100
EXPANSION_ALLOWED_UP_TO_BYTES = 1 << 30

_MAX_ZIP_DIRECTORY_BYTES = 64 << 20
_TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_ARCHIVE_ERRORS = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    cast("type[Exception]", fast_zlib.error),
    LZMAError,
    Malformed,
    EOFError,
    NotImplementedError,
    OSError,
    OverflowError,
    ValueError,
)

Visitor = Callable[[str, Content], None]


def visit_members(path: str, visit: Visitor) -> str:
    """Call `visit(name, content)` for each regular file, and return the kind: wheel, sdist, folder or binary."""
    try:
        if os.path.isdir(path):
            _visit_folder(path, visit)
            return "folder"
        if os.path.exists(path) and not os.path.isfile(path):
            raise _unknown_kind(path)
        with open(path, "rb") as file:
            return _visit_file(path, file, visit)
    except OSError as error:
        raise StackError(
            "input-unreadable",
            f"Cannot read {error.filename or path}: {error.strerror}.",
            "Check the path and its permissions.",
        ) from error
    except Malformed as error:
        raise StackError("input-unreadable", f"A file in {path} shrank while it was read.", "Try again.") from error


def _visit_file(path: str, file: IO[bytes], visit: Visitor) -> str:
    name = os.path.basename(path)
    content = FileContent(file, os.fstat(file.fileno()).st_size)
    head = content.head(512)
    try:
        if name.endswith(".whl") or head.startswith(b"PK"):
            return _visit_zip(path, file, visit)
        if name.endswith(".ptx") or binary.is_binary(content):
            visit(name, content)
            return "binary"
        if name.endswith(_TAR_SUFFIXES) or head.startswith(b"\x1f\x8b") or head[257:262] == b"ustar":
            _visit_tar(path, file, visit)
            return "sdist"
    except _ARCHIVE_ERRORS as error:  # pylint: disable=catching-non-exception
        raise StackError(
            "archive-corrupt",
            f"{path} cannot be read as an archive: {_explain(error, head)}.",
            "Download or build it again.",
        ) from error
    raise _unknown_kind(path)


def _visit_zip(path: str, file: IO[bytes], visit: Visitor) -> str:
    _check_zip_directory(path, file)
    with zipfile.ZipFile(file) as archive:
        members = [member for member in archive.infolist() if not member.filename.endswith("/")]
        _check_limits(path, len(members), sum(member.file_size for member in members))
        for member in members:
            visit(member.filename, StreamContent(functools.partial(_zip_pages, archive, member), member.file_size))
    is_wheel = path.endswith(".whl") or any(member.filename.endswith(".dist-info/WHEEL") for member in members)
    return "wheel" if is_wheel else "sdist"


def _check_zip_directory(path: str, file: IO[bytes]) -> None:
    """Check the end record, since zipfile loads a directory of any size."""
    file.seek(max(file.seek(0, os.SEEK_END) - (1 << 16) - 128, 0))
    tail = file.read()
    end = tail.rfind(b"PK\x05\x06")
    if end < 0 or len(tail) - end < 22:
        return
    if end >= 76 and tail.startswith(b"PK\x06\x06", end - 76):  # ZIP64
        count, size = struct.unpack_from("<QQ", tail, end - 44)
    else:
        count, size = struct.unpack_from("<HI", tail, end + 10)
    _check_limits(path, count if size <= _MAX_ZIP_DIRECTORY_BYTES else MAX_MEMBERS + 1, 0)


def _zip_pages(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    if member.flag_bits & 1:
        raise zipfile.BadZipFile(f"{member.filename} is encrypted")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile bounds no other's memory
        raise zipfile.BadZipFile(f"{member.filename} is compressed by method {member.compress_type}, not by deflate")
    with archive.open(member) as stream:
        # zipfile has no option for this. Should it rename the attribute, only the speed is lost.
        stream._decompressor = fast_zlib.decompressobj(-zlib.MAX_WBITS)  # type: ignore[attr-defined]
        yield from _pages(stream)


def _visit_tar(path: str, file: IO[bytes], visit: Visitor) -> None:
    file.seek(0)
    unpacked = 0
    with tarfile.open(fileobj=file) as archive:
        for count, member in enumerate(archive, 1):
            unpacked += member.size
            _check_limits(path, count, unpacked)
            stream = archive.extractfile(member) if member.isfile() else None
            if stream:
                visit(os.path.normpath(member.name), StreamContent(functools.partial(_pages, stream), member.size))


def _pages(stream: IO[bytes]) -> Iterator[bytes]:
    stream.seek(0)
    yield from iter(lambda: stream.read(PAGE_SIZE), b"")


def _visit_folder(root: str, visit: Visitor) -> None:
    count = 0
    for folder, subfolders, names in os.walk(root, onerror=_raise):
        subfolders[:] = sorted(name for name in subfolders if not _is_foreign(os.path.join(folder, name)))
        count += len(names)
        _check_limits(root, count, 0)
        for name in sorted(names):
            path = os.path.join(folder, name)
            if os.path.isfile(path) and not os.path.islink(path):
                with open(path, "rb") as file:
                    visit(os.path.relpath(path, root), FileContent(file, os.fstat(file.fileno()).st_size))


def _raise(error: OSError) -> None:
    raise error


def _is_foreign(folder: str) -> bool:
    """Version control data, caches and Python environments sit in a source tree without being part of it."""
    markers = ("pyvenv.cfg", "conda-meta")
    hidden = os.path.basename(folder) in (".git", ".hg", ".svn", ".tox", ".nox", "__pycache__")
    return hidden or any(os.path.exists(os.path.join(folder, marker)) for marker in markers)


def _check_limits(path: str, members: int, unpacked_bytes: int) -> None:
    if members > MAX_MEMBERS:
        excess = f"holds more than {MAX_MEMBERS:,} files"
    elif unpacked_bytes > MAX_UNPACKED_BYTES:
        excess = f"unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB"
    elif unpacked_bytes > max(EXPANSION_ALLOWED_UP_TO_BYTES, MAX_EXPANSION * os.path.getsize(path)):
        excess = f"unpacks to more than {MAX_EXPANSION} times its size"
    else:
        return
    raise StackError(
        "input-too-large",
        f"{path} {excess}, which is the limit.",
        "No real package is that large: check where it came from, or inspect its libraries one by one.",
    )


def _explain(error: Exception, head: bytes) -> str:
    if not head:
        return "it is empty"
    if head.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        return "it is a web page, perhaps from a proxy or a login"
    if head.startswith(b"version https://git-lfs"):
        return "it is a Git LFS pointer, and `git lfs pull` fetches the file itself"
    if str(error) == "File is not a zip file":
        return "it is truncated" if head.startswith(b"PK") else "it is not a zip file"
    if "could not be opened" in str(error):
        return "it is not a tar file, or is truncated"
    if isinstance(error, EOFError):
        return "it is truncated"
    return str(error).splitlines()[0].rstrip(":.") if str(error) else "it is damaged"


def _unknown_kind(path: str) -> StackError:
    return StackError(
        "input-unknown",
        f"{path} is not a wheel, an sdist, a folder or a binary.",
        "Give a .whl, a .tar.gz or .zip of sources, a source folder, or a library.",
    )
