"""Turn a log, however it was captured, into UTF-8 blocks of bounded size, and those into plain lines."""

from __future__ import annotations

import codecs
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import BinaryIO

BLOCK_SIZE = 256 * 1024

_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_WINDOW = 16 + zlib.MAX_WBITS
_SNIFF_SIZE = 512

_CONTROL_SEQUENCE = rb"\x1b\[[ -?]{0,40}[@-~]"
_OTHER_ESCAPE = rb"\x1b(?:\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\([A-Z0-9]|)"
_PASTED_ESCAPES = (b"^[[", b"\\033[", b"\\x1b[", b"\\u001b[", b"\\e[", "\ufffd[".encode(), "\u241b[".encode())
_COLOUR_RESET = rb"\[0?m"
_COLOUR_WITHOUT_ESCAPE = rb"\[(?:[0-9;]{1,20}m(?:\[K)?|m\[K)"
_CLOCK = rb"\d\d:\d\d:\d\d[.,]?\d{0,9}"
_LINE_STAMP = rb"\n(?:%b)(?: |(?=\n))" % b"|".join(
    [
        rb"[0-9]\d\d\d-\d\d-\d\d[T ]\d\d:[\d:.,+-]{5,22}Z?",  # GitHub Actions, Kubernetes
        rb"[^\t\n]{1,60}\t[^\t\n]{1,100}\t\d\d\d\d-[\dT:.-]{14,26}Z",  # gh run view --log
        rb"[a-z][\w.-]{0,60}[-_]\d{1,3} {1,30}\|",  # Docker Compose
        rb"\[\d\d\d\d-\d\d-\d\d[T ]%bZ?\]|\[%b\]" % (_CLOCK, _CLOCK),  # Jenkins, TeamCity
        rb"[0-2]\d:\d\d:\d\d[.,]?\d{0,9}",
        rb"#\d{1,4} \d{1,6}\.\d{1,3}|[0-9]\d{0,4}\.\d{1,3}",  # BuildKit
        rb"\[ {0,5}\d{1,7}\.\d{6}\]",  # dmesg
        rb"[A-S][a-u][b-y] [ 0-3]\d \d\d:\d\d:\d\d",  # syslog, CircleCI
        rb"\[rank\d{1,5}\]:",  # torchrun
    ]
)
_MOST_STAMPS = 3
_JSON_OUTPUT_KEYS = (b'"msg":', b'"stderr":', b'"stdout":', b'"module_stderr":')
_JSON_ESCAPES = rb'\\(?:["\\nrt]|u(?!0000)[0-9a-f]{4})'
_GBK_CHARACTER = rb"[\xb0-\xf7][\xa1-\xfe]"


def read_blocks(log: BinaryIO, size: int = BLOCK_SIZE) -> Iterator[bytes]:
    """Yield the log as UTF-8, whether it is that, gzip, UTF-16 or GBK.

    A block ends with a whole line, unless that line is longer than `size`.
    """
    chunks: Iterable[bytes] = iter(partial(log.read, size), b"")
    head, chunks = _peek(chunks)
    if head.startswith(_GZIP_MAGIC):
        head, chunks = _peek(_gunzip(chunks, size))
    if encoding := _encoding_by_mark(head):
        chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding, "replace"))
    return map(_to_utf8, _whole_lines(chunks, size))


def plain(block: bytes) -> bytes:
    """Remove colour codes, carriage returns and the stamps that CI puts before each line."""
    if not block.isascii():
        block = block.replace("\u00a0".encode(), b" ")
    if b"\0" in block:
        block = block.replace(b"\0", b"")
    if b"\\" in block and any(key in block for key in _JSON_OUTPUT_KEYS):
        block = b"\n".join(map(_unfold_json, block.split(b"\n")))
    block = _without_terminal_codes(block)
    if b"\r" in block:
        # Overwritten text is kept as lines of its own: a progress bar often overwrites the error.
        block = b"\n".join(block.splitlines()) + b"\n" * block.endswith((b"\r", b"\n"))
    return _without_stamps(block)


def _peek(chunks: Iterable[bytes]) -> tuple[bytes, Iterator[bytes]]:
    rest = iter(chunks)
    head = b""
    while len(head) < _SNIFF_SIZE and (chunk := next(rest, b"")):
        head += chunk
    return head[:_SNIFF_SIZE], chain([head], rest)


def _gunzip(chunks: Iterable[bytes], size: int) -> Iterator[bytes]:
    """Inflate every member. Unlike `gzip`, keep what precedes the damage in the log of a killed job."""
    inflater = zlib.decompressobj(_GZIP_WINDOW)
    for pending in chunks:
        while True:
            try:
                text = inflater.decompress(pending, size)
            except zlib.error:
                return
            if text:
                yield text
            if inflater.eof:
                pending, inflater = inflater.unused_data, zlib.decompressobj(_GZIP_WINDOW)
            else:
                pending = inflater.unconsumed_tail
            if not pending and not text:
                break


def _encoding_by_mark(head: bytes) -> str | None:
    if head.startswith(codecs.BOM_UTF8):
        return "utf-8-sig"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    even_nuls, odd_nuls = head[::2].count(0), head[1::2].count(0)
    if abs(even_nuls - odd_nuls) > len(head) / 8:
        return "utf-16-be" if even_nuls > odd_nuls else "utf-16-le"
    return None


def _whole_lines(chunks: Iterable[bytes], size: int) -> Iterator[bytes]:
    pending = b""
    for chunk in chunks:
        pending += chunk
        while len(pending) > size:
            cut = pending.rfind(b"\n", 0, size) + 1 or pending.rfind(b"\r", 0, size - 1) + 1
            cut = cut or pending.rfind(b" ", 0, size) + 1 or size
            yield pending[:cut]
            pending = pending[cut:]
    if pending:
        yield pending


def _without_stamps(block: bytes) -> bytes:
    block = b"\n" + block
    for _ in range(_MOST_STAMPS):
        block, removed = re.subn(_LINE_STAMP, b"\n", block)
        if not removed:
            break
    return block[1:]


def _to_utf8(block: bytes) -> bytes:
    if block.isascii() or _decoded(block, "utf-8") is not None:
        return block
    if re.search(_GBK_CHARACTER, block) and (text := _decoded(block, "gb2312")) is not None:
        return text.encode()
    return b"\n".join(line if line.isascii() else _decode_line(line).encode() for line in block.split(b"\n"))


def _decode_line(line: bytes) -> str:
    text = _decoded(line, "utf-8")
    if text is None and re.search(_GBK_CHARACTER, line):
        text = _decoded(line, "gb18030")
    return line.decode("cp1252", "replace") if text is None else text


def _decoded(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None


def _unfold_json(line: bytes) -> bytes:
    """Ansible prints a command's whole output as one JSON string."""
    if b"\\" not in line or not any(key in line for key in _JSON_OUTPUT_KEYS):
        return line
    return re.sub(_JSON_ESCAPES, lambda escapes: json.loads(b'"%b"' % escapes[0]).encode(errors="replace"), line)


def _without_terminal_codes(block: bytes) -> bytes:
    if b"\x1b" not in block and re.search(_COLOUR_RESET, block):
        for pasted in _PASTED_ESCAPES:
            block = block.replace(pasted, b"\x1b[")
        if b"\x1b" not in block:
            return re.sub(_COLOUR_WITHOUT_ESCAPE, b"", block)
    for code in (_CONTROL_SEQUENCE, _OTHER_ESCAPE):
        if b"\x1b" in block:
            block = re.sub(code, b"", block)
    return block
