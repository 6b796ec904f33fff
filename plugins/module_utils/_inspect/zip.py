"""The members of a zip file as streams, inflated by ISA-L where it is installed."""

from __future__ import annotations

import functools
import importlib
import os
import struct
import zipfile
import zlib
from types import ModuleType
from typing import IO, Iterator

from .content import PAGE_SIZE, Content, StreamContent

_END_RECORD = b"PK\x05\x06"
_END_RECORD_64 = b"PK\x06\x06"
_INPUT_CHUNK = 64 * 1024
_HEAD_INPUT = 2048
_ENCRYPTED = 0x1


class DamagedMember(Exception):
    """The archive, and not the file inside it, is at fault."""


def declared_directory(file: IO[bytes]) -> tuple[int, int]:
    """The member count and directory size in the end record, known before zipfile loads the whole directory."""
    file.seek(max(file.seek(0, os.SEEK_END) - (1 << 16) - 128, 0))
    tail = file.read()
    end = tail.rfind(_END_RECORD)
    if end < 0 or len(tail) - end < 22:
        return 0, 0
    if end >= 76 and tail.startswith(_END_RECORD_64, end - 76):
        return struct.unpack_from("<QQ", tail, end - 76 + 32)
    return struct.unpack_from("<HI", tail, end + 10)


def open_member(archive: zipfile.ZipFile, file: IO[bytes], member: zipfile.ZipInfo) -> Content:
    if member.flag_bits & _ENCRYPTED:
        raise DamagedMember(f"{member.filename} is encrypted")
    if member.compress_type == zipfile.ZIP_DEFLATED:
        return _DeflatedContent(file.fileno(), member)
    if member.compress_type == zipfile.ZIP_STORED:
        return StreamContent(lambda: _stored_pages(archive, member), member.file_size)
    raise DamagedMember(f"{member.filename} is compressed by method {member.compress_type}, not by deflate")


@functools.lru_cache(maxsize=None)
def _fastest_zlib() -> ModuleType:
    try:
        return importlib.import_module("isal.isal_zlib")
    except ImportError:
        return zlib


def _stored_pages(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    with archive.open(member) as stream:
        yield from iter(lambda: stream.read(PAGE_SIZE), b"")


class _DeflatedContent(StreamContent):
    def __init__(self, descriptor: int, member: zipfile.ZipInfo) -> None:
        self._descriptor = descriptor
        self._member = member
        header = os.pread(descriptor, 30, member.header_offset)
        if len(header) < 30 or not header.startswith(b"PK\x03\x04"):
            raise DamagedMember(f"{member.filename} is not where the directory says")
        self._data_at = member.header_offset + 30 + sum(struct.unpack_from("<HH", header, 26))
        super().__init__(self._inflate_pages, member.file_size)

    def head(self, length: int) -> bytes:
        """Most members are only sniffed, which must not cost a whole page."""
        if length <= _HEAD_INPUT:
            compressed = os.pread(self._descriptor, min(_HEAD_INPUT, self._member.compress_size), self._data_at)
            head = zlib.decompressobj(-zlib.MAX_WBITS).decompress(compressed, length)
            if len(head) == min(length, self.size):
                return head
        return super().head(length)

    def _inflate_pages(self) -> Iterator[bytes]:
        codec = _fastest_zlib()
        inflater = codec.decompressobj(-zlib.MAX_WBITS)
        offset, end = self._data_at, self._data_at + self._member.compress_size
        checksum = 0
        for page_start in range(0, self.size, PAGE_SIZE):
            missing = min(PAGE_SIZE, self.size - page_start)
            parts = []
            while missing:
                compressed = inflater.unconsumed_tail
                if len(compressed) < _INPUT_CHUNK and offset < end:
                    more = os.pread(self._descriptor, min(_INPUT_CHUNK, end - offset), offset)
                    compressed += more
                    offset += len(more)
                try:
                    parts.append(inflater.decompress(compressed, missing))
                except codec.error as error:
                    raise DamagedMember(f"{self._member.filename} does not inflate") from error
                if not parts[-1] and (inflater.eof or not compressed):
                    raise DamagedMember(f"{self._member.filename} ends early")
                missing -= len(parts[-1])
            page = b"".join(parts)
            checksum = codec.crc32(page, checksum)
            if page_start + len(page) == self.size and checksum != self._member.CRC:
                raise DamagedMember(f"{self._member.filename} fails its checksum")
            yield page
