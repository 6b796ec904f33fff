"""AMD device code: clang's offload bundles, plain and compressed, and loose code objects."""

from __future__ import annotations

import io
import re
import zlib

from . import zstd
from .content import Content, FileContent, Malformed
from .elf import Elf

MAGIC = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED_MAGIC = b"CCOB"

_MAX_ENTRIES = 1024
_MAX_ID_BYTES = 256
_ZLIB, _ZSTD = 0, 1
_ZLIB_PREFIX_BYTES = 64 * 1024
# By format version: the size of the header, and how it gives the size of the whole bundle.
_COMPRESSED_HEADERS = {1: (20, None), 2: (24, "<I"), 3: (32, "<Q")}
_TARGET_ID = re.compile(r"-((?:gfx[0-9a-f]{3,4}|gfx\d+(?:-\d+)?-generic|amdgcnspirv)(?::[a-z]+[+-])*)$")

# EF_AMDGPU_MACH in LLVM's AMDGPUUsage: consecutive values from 0x20, with "-" for the reserved ones.
_PROCESSORS = """
    600 601 700 701 702 703 704 - 801 802 803 810 900 902 904 906
    908 909 90c 1010 1011 1012 1030 1031 1032 1033 602 705 805 1035 1034 90a
    940 1100 1013 1150 1103 1036 1101 1102 1200 1250 1151 941 942 - 1201 950
    1310 9-generic 10-1-generic 10-3-generic 11-generic 1152 - 1154
    1153 12-generic 1251 12-5-generic 1172 1170 1171 9-4-generic - - 11-7-generic 13-generic
"""
_MACHINES = {value: f"gfx{name}" for value, name in enumerate(_PROCESSORS.split(), 0x20) if name != "-"}


def read_bundle(content: Content, start: int) -> tuple[list[str], int]:
    """The target ids (`gfx90a:xnack-`) of the plain bundle at `start`, and the offset at which it ends."""
    targets, size = _read_table(content, start)
    if start + size > content.size:
        raise Malformed("its offload bundle goes past the end of the file")
    return targets, start + size


def read_compressed_bundle(content: Content, start: int) -> tuple[list[str], int]:
    """As `read_bundle`. The table of targets comes first, so only the beginning is decompressed."""
    version, method = content.unpack("<HH", start + len(COMPRESSED_MAGIC))
    if version not in _COMPRESSED_HEADERS or method not in (_ZLIB, _ZSTD):
        raise Malformed(f"its compressed offload bundle has the unknown version {version} or method {method}")
    header_size, total_layout = _COMPRESSED_HEADERS[version]
    payload = start + header_size
    end = start + content.unpack(total_layout, start + 8)[0] if total_layout else payload
    if not payload <= end <= content.size:
        raise Malformed("its compressed offload bundle goes past the end of the file")
    plain = zstd.read_beginning(content, payload) if method == _ZSTD else _inflate_beginning(content, payload)
    targets, _unused = _read_table(FileContent(io.BytesIO(plain), len(plain)), 0)
    return targets, end


def read_code_object(elf: Elf) -> str | None:
    """The target id of an `.hsaco` or `.co` file; None for a processor that is newer than the table."""
    target = _MACHINES.get(elf.flags & 0xFF)
    if target and elf.abi_version >= 2:  # code object version 4 and later: any, off or on for each feature
        for feature, shift in (("sramecc", 10), ("xnack", 8)):
            target += {2: f":{feature}-", 3: f":{feature}+"}.get(elf.flags >> shift & 3, "")
    return target


def _read_table(content: Content, start: int) -> tuple[list[str], int]:
    magic, count = content.unpack("<24sQ", start)
    if magic != MAGIC or not 0 < count <= _MAX_ENTRIES:
        raise Malformed("its offload bundle has no table of targets")
    targets = []
    position = size = 32
    for _unused in range(count):
        code_offset, code_size, id_size = content.unpack("<QQQ", start + position)
        if not 0 < id_size <= _MAX_ID_BYTES:
            raise Malformed(f"its offload bundle has a target id of {id_size} bytes")
        target = _TARGET_ID.search(content.read(start + position + 24, id_size).decode("ascii", "replace"))
        if target and code_size:
            targets.append(target[1])
        position += 24 + id_size
        size = max(size, position, code_offset + code_size)
    return targets, size


def _inflate_beginning(content: Content, start: int) -> bytes:
    compressed = content.read(start, min(_ZLIB_PREFIX_BYTES, content.size - start))
    try:
        return zlib.decompressobj().decompress(compressed, _ZLIB_PREFIX_BYTES)
    except zlib.error as error:
        raise Malformed(f"its compressed offload bundle is damaged ({error})") from error
