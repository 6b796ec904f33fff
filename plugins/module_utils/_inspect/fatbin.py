"""NVIDIA device code: fat binaries, cubins and PTX. Headers name each architecture, so nothing is decompressed."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from . import elf
from .content import Content, Malformed

# The magic number with the only version and header size there are: long enough never to occur by chance.
MAGIC = b"\x50\xed\x55\xba\x01\x00\x10\x00"

_CONTAINER_HEADER_SIZE = 16
_ENTRY_LAYOUT = "<H2xIQ8xHHI8xQ8xQ"
_MIN_ENTRY_HEADER_SIZE = 64
_PREFIXES = {1: "compute", 2: "sm", 8: "lto"}
_PTX, _CUBIN = 1, 2
_COMPAT_SIZED, _COMPAT_ARCH_SPECIFIC = 4, 9
_FLAG_ARCH_SPECIFIC = 0x100000
_FLAG_FAMILY_SPECIFIC = 0x200000
_MAX_EMPTY_PTX_BYTES = 128
_MAX_EMPTY_CUBIN_BYTES = 4096
_MIN_KERNEL_CUBIN_BYTES = 1800  # a kernel that does nothing takes 1,864 for sm_50, and more for later GPUs
_PTX_HEADER = re.compile(rb"\A\.version\s+(\d{1,3})\.(\d{1,3})\s+\.target\s+sm_(\d{2,4}[af]?)\b")


class Image(NamedTuple):
    """Code for one architecture: `sm_90a`, `compute_90` or `lto_90`."""

    arch: str
    ptx_isa: tuple[int, int] | None = None
    cuda_major: int | None = None
    empty: bool = False


class _Entry(NamedTuple):
    kind: int
    header_size: int
    payload_size: int
    minor: int
    major: int
    number: int
    flags: int
    plain_size: int  # 0 unless compressed


class Broken(Malformed):
    """A container that stops making sense at `offset`."""

    def __init__(self, offset: int) -> None:
        super().__init__(f"its fat binary is damaged at byte {offset}")
        self.offset = offset


def read_container(content: Content, start: int) -> tuple[Counter[Image], int]:
    """The images of the fat binary at `start`, and the offset at which it ends."""
    offset = start + _CONTAINER_HEADER_SIZE
    if offset > content.size:
        raise Broken(start)
    end = offset + content.unpack("<Q", start + len(MAGIC))[0]
    if end > content.size:
        raise Broken(start)
    images: Counter[Image] = Counter()
    while offset < end:
        if end - offset < _MIN_ENTRY_HEADER_SIZE:
            raise Broken(offset)
        entry = _Entry(*content.unpack(_ENTRY_LAYOUT, offset))
        payload_at = offset + entry.header_size
        if entry.header_size < _MIN_ENTRY_HEADER_SIZE or payload_at + entry.payload_size > end:
            raise Broken(offset)
        if entry.kind in _PREFIXES and 10 <= entry.number < 10000:
            images[_image(entry, content.read(payload_at, min(entry.payload_size, _MAX_EMPTY_CUBIN_BYTES)))] += 1
        offset = payload_at + entry.payload_size
    return images, end


def _image(entry: _Entry, payload: bytes) -> Image:
    suffix = "a" if entry.flags & _FLAG_ARCH_SPECIFIC else "f" if entry.flags & _FLAG_FAMILY_SPECIFIC else ""
    arch = f"{_PREFIXES[entry.kind]}_{entry.number}{suffix}"
    if entry.kind == _PTX:
        only_header = (entry.plain_size or entry.payload_size) < _MAX_EMPTY_PTX_BYTES and b".version" in payload
        return _ptx_image(arch, entry.major, entry.minor)._replace(empty=only_header)
    if entry.kind == _CUBIN:
        return Image(arch, None, _cuda_major_of_cubin(entry.number, entry.minor, payload), _is_empty(entry, payload))
    return Image(arch)


def _is_empty(entry: _Entry, payload: bytes) -> bool:
    """nvcc's link step adds a cubin with no functions, for its own targets and not for those of the objects."""
    if b".text" in payload:
        return False
    if entry.plain_size:
        return entry.plain_size < _MIN_KERNEL_CUBIN_BYTES
    return payload.startswith(elf.MAGIC) and b".shstrtab" in payload and entry.payload_size < _MAX_EMPTY_CUBIN_BYTES


def read_cubin(content: Content) -> Image:
    """A cubin on its own. One built for a family (`sm_100f`) is the same as a plain one."""
    cubin = elf.Elf(content)
    if cubin.abi_version < 8:
        number, arch_specific = cubin.flags & 0xFF, bool(cubin.flags & 0x800)
    else:
        number = cubin.flags >> 8 & 0xFF
        arch_specific = bool(cubin.flags & 0x8) or _compat_says_specific(cubin, content)
    if number < 10:
        raise Malformed("its cubin header names no architecture")
    cuda_major = _cuda_major_of_cubin(number, cubin.abi_version, content.head(24))
    return Image(f"sm_{number}{'a' if arch_specific else ''}", cuda_major=cuda_major)


def read_ptx(text: bytes) -> Image | None:
    """The target of a PTX module, from its first lines."""
    header = _PTX_HEADER.search(re.sub(rb"//.*|/\*[\s\S]*?\*/", b"", text).strip())
    return _ptx_image(f"compute_{header[3].decode()}", int(header[1]), int(header[2])) if header else None


def _ptx_image(arch: str, major: int, minor: int) -> Image:
    return Image(arch, (major, minor), major + 4 if major >= 6 else None)  # CUDA 12 writes PTX 8.x, and so on


def _cuda_major_of_cubin(number: int, abi_version: int, header: bytes) -> int | None:
    """The toolkit's major version, which nothing else shows where the CUDA runtime is linked statically."""
    if abi_version >= 8:
        return 13 if number < 100 else None  # CUDA 12 uses this ABI for Blackwell alone
    toolkit = int.from_bytes(header[20:24], "little") // 10  # e_version is 126 for CUDA 12.6
    return toolkit if header.startswith(elf.MAGIC) and 9 <= toolkit <= 12 else None


def _compat_says_specific(cubin: elf.Elf, content: Content) -> bool:
    """CUDA 13 moved the `a` suffix from the header's flags to an attribute."""
    section = next((section for section in cubin.sections() if section.name == ".nv.compat"), None)
    position = 0
    while section and position + 4 <= min(section.size, 4096):
        layout, attribute, value = content.unpack("<BBH", section.offset + position)
        if attribute == _COMPAT_ARCH_SPECIFIC:
            return bool(value)
        position += 4 + (value if layout == _COMPAT_SIZED else 0)
    return False
