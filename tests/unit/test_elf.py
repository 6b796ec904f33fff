import struct

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.content import PAGE_SIZE, Malformed
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.elf import Elf
from support.binaries import content_of, elf

LIBRARY = elf({".nv_fatbin": b"12345"}, needed=["libcudart.so.12", "libc.so.6"], soname="libx.so.1", runpath="/a:/b")


def patched(data: bytes, offset: int, layout: str, *values: int) -> bytes:
    changed = bytearray(data)
    struct.pack_into(layout, changed, offset, *values)
    return bytes(changed)


@pytest.mark.parametrize("order", ["<", ">"])
@pytest.mark.parametrize("bits", [32, 64])
def test_reads_every_word_size_and_byte_order(bits: int, order: str) -> None:
    data = elf({".extra": b"12345"}, needed=["libb.so", "liba.so"], soname="libx.so", bits=bits, order=order)
    parsed = Elf(content_of(data))
    assert parsed.linkage() == ("libx.so", ["libb.so", "liba.so"], [])
    assert [data[at : at + size] for name, at, size in parsed.sections() if name == ".extra"] == [b"12345"]


def test_linkage_survives_stripped_section_headers() -> None:
    parsed = Elf(content_of(patched(LIBRARY, 40, "<Q", 0)))
    assert parsed.sections() == []
    assert parsed.linkage() == ("libx.so.1", ["libcudart.so.12", "libc.so.6"], ["/a", "/b"])


def test_reads_section_counts_too_large_for_the_header() -> None:
    (table,) = struct.unpack_from("<Q", LIBRARY, 40)
    count, names_index = struct.unpack_from("<HH", LIBRARY, 60)
    extended = patched(patched(LIBRARY, 60, "<HH", 0, 0xFFFF), table + 32, "<QI", count, names_index)
    assert Elf(content_of(extended)).sections() == Elf(content_of(LIBRARY)).sections()


def test_finds_a_symbol_that_straddles_two_pages() -> None:
    parsed = Elf(content_of(elf(symbols=["x" * (PAGE_SIZE - 5), "dlopen"])))
    assert parsed.uses_symbol(b"dlopen")
    assert not parsed.uses_symbol(b"dlmopen")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (LIBRARY[:30], "has only 30"),
        (LIBRARY[:-10], "has only"),
        (LIBRARY[:200], "truncated"),
        (patched(LIBRARY, 4, "B", 9), "word size"),
        (patched(LIBRARY, 54, "<H", 1), "2 rows of 1 bytes"),
        (patched(LIBRARY, 62, "<H", 77), "section names are missing"),
        (patched(LIBRARY, 64 + 16, "<Q", 0x900000), "in no loaded segment"),
    ],
    ids=["header-cut", "table-cut", "body-cut", "class", "row-size", "names-index", "strings-unmapped"],
)
def test_says_what_is_malformed(data: bytes, reason: str) -> None:
    def read_all() -> object:
        parsed = Elf(content_of(data))
        return parsed.loaded_ranges(), parsed.linkage(), parsed.sections()

    with pytest.raises(Malformed, match=reason):
        read_all()
