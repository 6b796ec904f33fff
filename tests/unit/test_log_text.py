from __future__ import annotations

import gzip
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.gpufleet.stack.plugins.plugin_utils._diagnosis.log_text import plain, read_blocks

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
lines = st.lists(st.text("abcXYZ :/.-'", max_size=40).map("word {}".format), min_size=1, max_size=30)
sizes = st.integers(1, 300)

STAMPS = [
    "2025-03-01T08:00:01.1234567Z ",
    "[2025-03-01T08:00:01.123Z] ",
    "[08:00:01] ",
    "08:00:01 ",
    "#9 12.34 ",
    "[rank0]: ",
    "2025-03-01 08:00:01 ",
    "build\tRun make\t2025-03-01T08:00:01.1Z ",
    "worker-1  | ",
]
COLOURS = ["\x1b[1;31m{}\x1b[0m", "\x1b[01m\x1b[K{}\x1b[m\x1b[K", "^[[91m{}^[[0m", "[91m{}[0m", "\x1b]8;;x\x07{}\x1b(B"]


def text_of(data: bytes, size: int = 4096) -> str:
    return b"".join(map(plain, read_blocks(BytesIO(data), size))).decode()


@seeded
@given(lines, sizes, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]), st.booleans())
def test_encoding_and_compression_make_no_difference(lines: list[str], size: int, encoding: str, zipped: bool) -> None:
    text = "\n".join(lines)
    data = text.encode(encoding)
    assert text_of(gzip.compress(data) if zipped else data, size) == text


@seeded
@given(lines, st.sampled_from(STAMPS), st.sampled_from(COLOURS), st.sampled_from(["\n", "\r\n", "\r"]))
def test_stamps_colours_and_line_ends_make_no_difference(lines: list[str], stamp: str, colour: str, end: str) -> None:
    log = "".join(stamp + colour.format(line) + end for line in lines)
    assert text_of(log.encode(), 200) == "".join(f"{line}\n" for line in lines)


@seeded
@given(st.sampled_from([b"", b"\x1f\x8b", b"\x1f\x8b\x08\0", b"\xff\xfe", b"\x1b["]), st.binary(max_size=600), sizes)
def test_any_bytes_become_text_in_bounded_blocks(head: bytes, rest: bytes, size: int) -> None:
    for block in read_blocks(BytesIO(head + rest), size):
        assert len(block.decode()) <= size
        assert not set(plain(block).decode()) & set("\x1b\r\0")


@seeded
@given(lines, st.integers(20, 400))
def test_a_cut_gzip_gives_the_start_of_the_log(lines: list[str], length: int) -> None:
    text = "\n".join(lines)
    start = text_of(gzip.compress(text.encode(), compresslevel=0)[:length])
    assert start
    assert text.startswith(start)


def test_appended_gzip_members_are_all_read() -> None:
    assert text_of(gzip.compress(b"one\n") + gzip.compress(b"two\n") + b"\0\0\0") == "one\ntwo\n"


def test_a_highly_compressed_line_is_inflated_a_block_at_a_time() -> None:
    sizes = [len(block) for block in read_blocks(BytesIO(gzip.compress(b"x" * 10**6)), 1000)]
    assert sizes == [1000] * 1000


def test_each_line_has_its_own_encoding() -> None:
    gbk, utf8, windows = "设备上没有空间\n", "错误 \u2018x\u2019\n", "mpirun \u2013version\n"
    assert text_of(gbk.encode("gbk")) == gbk
    assert text_of(gbk.encode("gbk") + utf8.encode() + windows.encode("cp1252")) == gbk + utf8 + windows


def test_output_inside_an_ansible_result_is_unfolded() -> None:
    assert text_of(rb'{"stderr": "one\n\"two\" \u2013 C:\\new"}') == '{"stderr": "one\n"two" \u2013 C:\\new"}'


@pytest.mark.parametrize("line", [r"C:\new\nvcc.exe", "[main] [12/90] built", "12.6.3 is installed"])
def test_text_that_only_resembles_a_code_is_kept(line: str) -> None:
    assert text_of(line.encode()) == line
