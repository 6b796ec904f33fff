"""The beginning of a Zstandard frame, by the package zstandard or else the program zstd."""

from __future__ import annotations

import shutil
import subprocess

from .._base.errors import StackError
from .content import Content, Malformed

_MAGIC = b"\x28\xb5\x2f\xfd"
_ONE_MIB_WINDOW_HEADER = _MAGIC + b"\x00\x50"
_EMPTY_LAST_BLOCK = b"\x01\x00\x00"
_MAX_BLOCKS = 8  # of at most 128 KiB each, which is that window
_ENOUGH_COMPRESSED_BYTES = 16 * 1024
_RUN_LENGTH_BLOCK = 1


def read_beginning(content: Content, start: int) -> bytes:
    """Up to 1 MiB of what the frame at `start` holds."""
    return _decompress(_shortened_frame(content, start))


def _shortened_frame(content: Content, start: int) -> bytes:
    """The first blocks as a whole frame of their own (RFC 8878), which bounds every decoder's time and memory."""
    magic, descriptor = content.unpack("4sB", start)
    if magic != _MAGIC:
        raise Malformed("its compressed device code is not in Zstandard format")
    single_segment = descriptor >> 5 & 1
    content_size_bytes = (single_segment, 2, 4, 8)[descriptor >> 6]
    window_bytes = 0 if single_segment else 1
    dictionary_id_bytes = (0, 1, 2, 4)[descriptor & 3]
    offset = start + 5 + window_bytes + dictionary_id_bytes + content_size_bytes
    frame = _ONE_MIB_WINDOW_HEADER
    for _unused in range(_MAX_BLOCKS):
        header = int.from_bytes(content.read(offset, 3), "little")
        size = 1 if header >> 1 & 3 == _RUN_LENGTH_BLOCK else header >> 3
        frame += (header & ~1).to_bytes(3, "little") + content.read(offset + 3, size)
        offset += 3 + size
        if header & 1 or len(frame) >= _ENOUGH_COMPRESSED_BYTES:
            break
    return frame + _EMPTY_LAST_BLOCK


def _decompress(frame: bytes) -> bytes:
    try:
        import zstandard
    except ImportError:  # as on most hosts
        return _run_zstd(frame)
    try:
        return zstandard.decompress(frame, max_output_size=1 << 20)
    except zstandard.ZstdError as error:
        raise Malformed(f"its compressed device code is damaged ({error})") from error


def _run_zstd(frame: bytes) -> bytes:
    program = shutil.which("zstd")
    if program is None:
        raise StackError(
            "zstd-missing",
            "The device code is compressed with Zstandard, and this host has nothing that reads it.",
            "Install the system package zstd, or the Python package zstandard.",
        )
    result = subprocess.run([program, "-dcq"], input=frame, capture_output=True, check=False)
    if result.returncode:
        raise Malformed(f"its compressed device code is damaged ({result.stderr.decode(errors='replace').strip()})")
    return result.stdout
