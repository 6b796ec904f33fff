from __future__ import annotations

import gzip
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.gpufleet.stack.plugins.plugin_utils._diagnosis.log_text import BLOCK_SIZE, blocks, plain
from gpufleet.commands.diagnose import as_utf8, unpacked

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
    return b"".join(map(plain, blocks(as_utf8(unpacked(BytesIO(data))), size))).decode()


@seeded
@given(lines, sizes, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gbk"]), st.booleans())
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
    for block in blocks(as_utf8(unpacked(BytesIO(head + rest))), size):
        assert len(block) <= size
        assert not set(plain(block)) & set(b"\x1b\r\0")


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
    sizes = [len(chunk) for chunk in unpacked(BytesIO(gzip.compress(b"x" * 10**6)))]
    assert sum(sizes) == 10**6
    assert max(sizes) <= BLOCK_SIZE


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("lines_before", [0, 100, 20_000])
@pytest.mark.parametrize(
    "line",
    ["设备上没有空间", "cp: 写入 \u2018a\u2019 时出错: 连接超时\n", "\x1b[31m段错误\x1b[0m\r\n" * 50],
    ids=["bare", "sentence", "coloured"],
)
def test_chinese_is_read_wherever_it_starts(encoding: str, lines_before: int, line: str) -> None:
    text = "[ 42%] Building CXX object a.o\n" * lines_before + line
    assert b"".join(as_utf8(unpacked(BytesIO(text.encode(encoding))))) == text.encode()


def test_utf8_that_is_also_valid_gbk_stays_utf8() -> None:
    assert text_of("- 连接超时\n".encode()) == "- 连接超时\n"


def test_a_stray_byte_costs_only_itself() -> None:
    assert text_of("错误 \u2018x\u2019\n".encode() + b"\xff\n") == "错误 \u2018x\u2019\n\ufffd\n"


def test_output_inside_an_ansible_result_is_unfolded() -> None:
    assert text_of(rb'{"stderr": "one\n\"two\" \u2013 C:\\new"}') == '{"stderr": "one\n"two" \u2013 C:\\new"}'


@pytest.mark.parametrize("line", [r"C:\new\nvcc.exe", "[main] [12/90] built", "12.6.3 is installed"])
def test_text_that_only_resembles_a_code_is_kept(line: str) -> None:
    assert text_of(line.encode()) == line
