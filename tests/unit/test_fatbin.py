import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.fatbin import (
    Broken,
    Image,
    read_container,
    read_cubin,
    read_ptx,
)
from support.binaries import compiled, content_of, fatbin


def test_reads_suffixes_and_versions_from_compressed_cuda_13_output() -> None:
    data = compiled("cuda13.fatbin")
    images, end = read_container(content_of(data), 0)
    assert set(images) == {
        Image("sm_80", cuda_major=13),
        Image("lto_80"),
        Image("sm_90a", cuda_major=13),
        Image("sm_100f"),
        Image("compute_100f", (9, 0), 13),
    }
    assert end == len(data)


@pytest.mark.parametrize("arch", ["sm_90a", "sm_120"])
def test_reads_a_cuda_13_cubin(arch: str) -> None:
    assert read_cubin(content_of(compiled(f"cuda13-{arch}.cubin"))).arch == arch


def test_passes_over_an_entry_of_an_unknown_kind() -> None:
    data = bytearray(fatbin("sm_70", "sm_80"))
    data[16] = 0x40
    assert list(read_container(content_of(bytes(data)), 0)[0]) == [Image("sm_80")]


@pytest.mark.parametrize(("offset", "value"), [(8, 0xFF), (8, 90), (20, 0), (24, 0xFF)])
def test_refuses_entries_that_do_not_fill_their_container(offset: int, value: int) -> None:
    data = bytearray(fatbin("sm_80"))
    data[offset] = value
    with pytest.raises(Broken):
        read_container(content_of(bytes(data)), 0)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (b"//\n// Generated\n//\n\n.version 8.5\n.target sm_90a\n", Image("compute_90a", (8, 5), 12)),
        (b"/* licence\n */\r\n.version 7.0 // why\r\n.target sm_80, debug\r\n", Image("compute_80", (7, 0), 11)),
        (b"Write this:\n.version 8.0\n.target sm_80\n", None),
        (b"", None),
    ],
)
def test_ptx_must_begin_with_its_header(text: bytes, expected: Image | None) -> None:
    assert read_ptx(text) == expected
