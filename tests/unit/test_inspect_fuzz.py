"""Whatever the bytes, the answer is a report or a StackError."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.binary import read_binary
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.report import inspect
from support import binaries
from support.binaries import bundle, compiled, compressed_bundle, content_of, elf, fatbin
from support.verdicts import runs_on

seeded = settings(derandomize=True, deadline=None, max_examples=40)

SAMPLES = {
    "elf64": elf({".nv_fatbin": fatbin("sm_80", "compute_80"), ".rodata": b"libcuda.so\0"}, needed=["libcudart.so.12"]),
    "elf32": elf({".hip_fatbin": bundle("gfx906")}, soname="librccl.so.1", runpath="/a", bits=32, order=">"),
    "fatbin": compiled("cuda13.fatbin"),
    "cubin": compiled("cuda13-sm_90a.cubin"),
    "code-object": compiled("gfx90a.hsaco"),
    "zstd-bundle": compiled("compressed.hipfb"),
    "zlib-bundle": compressed_bundle(bundle("gfx906"), 3, "zlib"),
}
EXTREMES = [b"\0" * 8, b"\xff" * 8, b"\xff" * 7 + b"\x7f", b"\xff" * 4, b"\xff" * 2, b"\0" * 2]
NVIDIA_ARCHS = st.builds(
    "{}_{}{}".format, st.sampled_from(["sm", "compute", "lto"]), st.integers(50, 129), st.sampled_from(["", "a", "f"])
)


@st.composite
def damaged(draw: st.DrawFn, original: bytes) -> bytes:
    data = bytearray(original)
    places = st.integers(0, min(len(data), 128) - 1) | st.integers(0, len(data) - 1)
    for at, patch in draw(st.lists(st.tuples(places, st.sampled_from(EXTREMES) | st.binary(max_size=4)), max_size=6)):
        data[at : at + len(patch)] = patch
    return bytes(data[: draw(st.just(len(data)) | st.integers(0, len(data)))])


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("fuzz")


@pytest.mark.parametrize("sample", SAMPLES)
@seeded
@given(data=st.data())
def test_a_damaged_binary_never_spoils_its_wheel(folder: Path, sample: str, data: st.DataObject) -> None:
    files = {"fuzzed.so": data.draw(damaged(SAMPLES[sample])), "good.so": binaries.cuda_library("sm_61")}
    report = json.loads(json.dumps(inspect(str(binaries.wheel(folder, files)))))
    assert all(problem["message"].startswith("fuzzed.so is malformed: it") for problem in report["problems"])
    assert runs_on(report, "sm_61", "580")
    assert runs_on(report, "gfx906").reason


@pytest.mark.parametrize("build", [binaries.wheel, binaries.sdist])
@seeded
@given(data=st.data())
def test_a_damaged_archive_is_read_or_refused(folder: Path, build: binaries.Builder, data: st.DataObject) -> None:
    path = build(folder, {"a.so": SAMPLES["elf64"], "a.py": "import ctypes"})
    path.write_bytes(data.draw(damaged(path.read_bytes())))
    try:
        outcome = inspect(str(path))["accelerator"]
    except StackError as error:
        outcome = error.id
    assert outcome in ("cuda", "none", "archive-corrupt", "input-too-large")


@seeded
@given(st.lists(st.tuples(st.lists(NVIDIA_ARCHS, max_size=4), st.binary(max_size=40), st.binary(max_size=40))))
def test_every_entry_is_found_once_whatever_lies_between(parts: list[tuple[list[str], bytes, bytes]]) -> None:
    section = b"".join(gap + fatbin(*archs, payload=payload + fatbin("sm_20")) for archs, payload, gap in parts)
    found = read_binary("a.so", content_of(elf({".nv_fatbin": section}))).images
    assert sorted(found.elements()) == sorted(arch for archs, _, _ in parts for arch in archs)
