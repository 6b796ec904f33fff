import random
import sys
from pathlib import Path

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.content import Malformed
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.elf import Elf
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.offload_bundle import (
    read_bundle,
    read_code_object,
    read_compressed_bundle,
)
from support.binaries import bundle, compiled, compressed_bundle, content_of


@pytest.fixture(params=["python-package", pytest.param("zstd-program", marks=pytest.mark.tools)])
def each_decoder(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    if request.param == "zstd-program":
        hide_zstandard(monkeypatch)


def hide_zstandard(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "zstandard", None)


def test_reads_clangs_plain_bundle() -> None:
    data = compiled("plain.hipfb")
    assert read_bundle(content_of(data), 0) == (["gfx906", "gfx90a:xnack-"], len(data))


@pytest.mark.usefixtures("each_decoder")
def test_reads_clangs_compressed_bundle() -> None:
    data = compiled("compressed.hipfb")
    assert read_compressed_bundle(content_of(data), 0) == (["gfx11-generic", "gfx942"], len(data))


def test_reads_clangs_code_object() -> None:
    assert read_code_object(Elf(content_of(compiled("gfx90a.hsaco")))) == "gfx90a:sramecc+:xnack-"


@pytest.mark.parametrize("prefix", ["hip-amdgcn-amd-amdhsa-", "hcc-amdgcn-amd-amdhsa--"])
def test_reads_older_ids_and_dcu_targets(prefix: str) -> None:
    assert read_bundle(content_of(bundle("gfx906", "gfx928", prefix=prefix)), 0)[0] == ["gfx906", "gfx928"]


@pytest.mark.parametrize("method", ["zstd", "zlib"])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_reads_every_compressed_format(version: int, method: str) -> None:
    data = compressed_bundle(bundle("gfx1100"), version, method)
    assert read_compressed_bundle(content_of(data), 0)[0] == ["gfx1100"]


@pytest.mark.usefixtures("each_decoder")
@pytest.mark.parametrize("code", [random.Random(0).randbytes(3 << 20), bytes(30 << 20)], ids=["noise", "zeros"])
def test_needs_only_the_beginning_of_a_large_bundle(code: bytes) -> None:
    data = compressed_bundle(bundle("gfx942", code=code))
    spoiled_end = data[:-100] + b"\xff" * 100
    assert read_compressed_bundle(content_of(spoiled_end), 0) == (["gfx942"], len(data))


@pytest.mark.usefixtures("each_decoder")
def test_reports_damaged_compressed_data() -> None:
    data = compiled("compressed.hipfb")
    with pytest.raises(Malformed, match="damaged"):
        read_compressed_bundle(content_of(data[:34] + b"\xff" * (len(data) - 34)), 0)


def test_says_what_to_install_without_a_decoder(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    hide_zstandard(monkeypatch)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(StackError, match="Install the system package zstd"):
        read_compressed_bundle(content_of(compiled("compressed.hipfb")), 0)
