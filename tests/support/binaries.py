"""Builders of small ELF files, fat binaries, offload bundles and packages, for cases that no compiler produces."""

from __future__ import annotations

import gzip
import io
import re
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import zstandard

from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.content import Content, FileContent

COMPILED = Path(__file__).parents[1] / "fixtures" / "device_code"
Files = Mapping[str, bytes | str]
Builder = Callable[[Path, Files], Path]


def compiled(name: str) -> bytes:
    return (COMPILED / name).read_bytes()


def content_of(data: bytes) -> Content:
    return FileContent(io.BytesIO(data), len(data))


def elf(
    sections: Mapping[str, bytes] | None = None,
    *,
    needed: Sequence[str] = (),
    soname: str | None = None,
    runpath: str | None = None,
    symbols: Sequence[str] = (),
    unloaded: Mapping[str, bytes] | None = None,
    bits: int = 64,
    order: str = "<",
) -> bytes:
    """A shared library. `unloaded` sections lie outside every segment, as debug information does."""
    word = "Q" if bits == 64 else "I"
    header_size, segment_size, section_size = (64, 56, 64) if bits == 64 else (52, 32, 40)
    base = 0x10000
    names = [(1, name) for name in needed] + [(tag, name) for tag, name in ((14, soname), (29, runpath)) if name]
    strings, indexes = _string_table([name for _, name in names] + list(symbols))
    strings_at = header_size + 2 * segment_size
    entries = [(tag, indexes[name]) for tag, name in names] + [(5, base + strings_at), (10, len(strings)), (0, 0)]
    dynamic = b"".join(struct.pack(order + 2 * word, *entry) for entry in entries)
    loaded = {".dynstr": strings, **(sections or {}), ".dynamic": dynamic}
    section_names, name_indexes = _string_table([*loaded, *(unloaded or {}), ".shstrtab"])
    bodies = {**loaded, **(unloaded or {}), ".shstrtab": section_names}

    table, offsets, offset = bytes(section_size), {}, strings_at
    for name, body in bodies.items():
        kind = {".dynstr": 3, ".shstrtab": 3, ".dynamic": 6}.get(name, 1)
        row = (name_indexes[name], kind, 0, base + offset, offset, len(body), 0, 0, 1, 0)
        table += struct.pack(f"{order}II4{word}II2{word}", *row)
        offsets[name] = offset
        offset += len(body)

    def segment(kind: int, start: int, size: int) -> bytes:
        place = (start, base + start, base + start, size, size)
        if bits == 64:
            return struct.pack(f"{order}II6Q", kind, 4, *place, 1)
        return struct.pack(f"{order}8I", kind, *place, 4, 1)

    identity = b"\x7fELF" + bytes([bits // 32, 1 if order == "<" else 2, 1]) + bytes(9)
    sizes = (header_size, segment_size, 2, section_size, len(bodies) + 1, len(bodies))
    header = identity + struct.pack(f"{order}HHI3{word}I6H", 3, 62, 1, 0, header_size, offset, 0, *sizes)
    segments = segment(1, 0, offsets[".dynamic"] + len(dynamic)) + segment(2, offsets[".dynamic"], len(dynamic))
    return header + segments + b"".join(bodies.values()) + table


def _string_table(names: Sequence[str]) -> tuple[bytes, dict[str, int]]:
    table, indexes = b"\0", {}
    for name in names:
        indexes[name] = len(table)
        table += name.encode() + b"\0"
    return table, indexes


def fatbin(*archs: str, ptx_isa: tuple[int, int] = (8, 5), payload: bytes = bytes(32)) -> bytes:
    """One container with an entry for each of `sm_90a`, `compute_80`, `lto_80` and so on."""
    entries = b""
    for arch in archs:
        prefix, number, suffix = re.findall(r"([a-z]+)_(\d+)([af]?)", arch)[0]
        kind = {"compute": 1, "sm": 2, "lto": 8}[prefix]
        major, minor = ptx_isa if prefix == "compute" else (1, 7)
        flags = 0x11 | {"": 0, "a": 0x100000, "f": 0x200000}[suffix]
        entries += struct.pack("<HHIQ8xHHI8xQ16x", kind, 0x101, 64, len(payload), minor, major, int(number), flags)
        entries += payload
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def cuda_library(*archs: str, needed: Sequence[str] = (), ptx_isa: tuple[int, int] = (8, 5)) -> bytes:
    return elf({".nv_fatbin": fatbin(*archs, ptx_isa=ptx_isa)}, needed=needed)


def bundle(*targets: str, prefix: str = "hipv4-amdgcn-amd-amdhsa--", code: bytes = b"code") -> bytes:
    ids = [b"host-x86_64-unknown-linux--"] + [(prefix + target).encode() for target in targets]
    code_at = 32 + sum(24 + len(entry_id) for entry_id in ids)
    table = b"".join(
        struct.pack("<QQQ", code_at, len(code) if number else 0, len(entry_id)) + entry_id
        for number, entry_id in enumerate(ids)
    )
    return b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(ids)) + table + code


def compressed_bundle(plain: bytes, version: int = 2, method: str = "zstd") -> bytes:
    payload = zstandard.compress(plain) if method == "zstd" else zlib.compress(plain)
    sizes = {
        1: struct.pack("<I", len(plain)),
        2: struct.pack("<II", 24 + len(payload), len(plain)),
        3: struct.pack("<QQ", 32 + len(payload), len(plain)),
    }[version]
    return b"CCOB" + struct.pack("<HH", version, method == "zstd") + sizes + bytes(8) + payload


def hip_library(*targets: str) -> bytes:
    return elf({".hip_fatbin": bundle(*targets)}, needed=["libamdhip64.so.6"])


def wheel(
    folder: Path,
    files: Files,
    *,
    name: str = "demo",
    version: str = "1.0",
    metadata: str = "",
    compression: int = zipfile.ZIP_DEFLATED,
) -> Path:
    path = folder / f"{name}-{version}-py3-none-any.whl"
    info = f"{name}-{version}.dist-info"
    members = {
        **files,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in members.items():
            archive.writestr(zipfile.ZipInfo(member), data, compression, compresslevel=1)
    return path


def sdist(folder: Path, files: Files, *, name: str = "demo", version: str = "1.0") -> Path:
    path = folder / f"{name}-{version}.tar.gz"
    with gzip.GzipFile(path, "wb", 1, mtime=0) as stream, tarfile.open(fileobj=stream, mode="w") as archive:
        for member, text in {"PKG-INFO": f"Name: {name}\nVersion: {version}\n", **files}.items():
            data = text.encode() if isinstance(text, str) else text
            entry = tarfile.TarInfo(f"{name}-{version}/{member}")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return path
