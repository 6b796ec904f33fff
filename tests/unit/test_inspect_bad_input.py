import gzip
import os
import random
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect import members
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.report import inspect
from support.binaries import cuda_library, elf, fatbin, sdist, wheel

NOISY_LIBRARY = elf({".nv_fatbin": fatbin("sm_80", payload=random.Random(0).randbytes(600_000))})


@pytest.fixture(params=["isal", "zlib"])
def each_inflater(request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    if request.param == "zlib":
        monkeypatch.setattr(members, "fast_zlib", zlib)
    assert request.param in members.fast_zlib.__name__


def refusal(path: Path) -> StackError:
    with pytest.raises(StackError) as caught:
        inspect(str(path))
    assert str(path) in caught.value.message
    assert caught.value.remedy
    return caught.value


def set_directory_field(path: Path, offset: int, layout: str, value: int) -> None:
    """Change the first member's entry in the zip directory."""
    data = bytearray(path.read_bytes())
    (directory,) = struct.unpack_from("<I", data, len(data) - 6)
    struct.pack_into(layout, data, directory + offset, value)
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("name", "data", "reason"),
    [
        ("a.whl", b"", "it is empty"),
        ("a.whl", b"plain text", "it is not a zip file"),
        ("a.whl", b"\n<!DOCTYPE html><title>Sign in</title>", "it is a web page"),
        ("a.whl", b"version https://git-lfs.example/spec/v1\n", "Git LFS pointer"),
        ("a.tar.gz", gzip.compress(b"plain text"), "it is not a tar file"),
        ("notes.txt", b"plain text", "is not a wheel, an sdist, a folder or a binary"),
        ("a.so", b"\x7fELF\x02\x01", "is malformed"),
        ("a.fatbin", fatbin("sm_80")[:-1], "fat binary is damaged"),
        ("a.ptx", b"plain text", "no PTX header"),
    ],
    ids=lambda value: "data" if isinstance(value, bytes) else value,
)
def test_says_what_a_file_is_instead(tmp_path: Path, name: str, data: bytes, reason: str) -> None:
    (tmp_path / name).write_bytes(data)
    assert reason in refusal(tmp_path / name).message


def test_refuses_a_missing_path_and_a_pipe(tmp_path: Path) -> None:
    assert "No such file" in refusal(tmp_path / "a.whl").message
    os.mkfifo(tmp_path / "a.whl")
    assert refusal(tmp_path / "a.whl").id == "input-unknown"


def test_names_a_truncated_download(tmp_path: Path) -> None:
    for path in (wheel(tmp_path, {"a.so": NOISY_LIBRARY}), sdist(tmp_path, {"a.so": NOISY_LIBRARY})):
        os.truncate(path, 300_000)
        assert "it is truncated" in refusal(path).message


@pytest.mark.usefixtures("each_inflater")
@pytest.mark.parametrize(
    ("offset", "layout", "value", "reason"),
    [
        (16, "<I", 1, "Bad CRC-32 for file 'a.so'"),
        (20, "<I", 300_000, "Bad CRC-32 for file 'a.so'"),
        (8, "<H", 1, "a.so is encrypted"),
        (10, "<H", 93, "compressed by method 93"),
        (42, "<I", 5, "Bad magic number for file header"),
    ],
)
def test_names_a_damaged_member(tmp_path: Path, offset: int, layout: str, value: int, reason: str) -> None:
    path = wheel(tmp_path, {"a.so": NOISY_LIBRARY})
    assert inspect(str(path))["sass"] == ["sm_80"]
    set_directory_field(path, offset, layout, value)
    assert reason in refusal(path).message


@pytest.mark.usefixtures("each_inflater")
def test_refuses_a_member_that_does_not_inflate(tmp_path: Path) -> None:
    path = wheel(tmp_path, {"a.so": NOISY_LIBRARY})
    data = path.read_bytes()
    path.write_bytes(data[:34] + b"\xff" * 100 + data[134:])
    assert refusal(path).id == "archive-corrupt"


def test_names_a_member_that_is_shorter_than_the_directory_says(tmp_path: Path) -> None:
    path = wheel(tmp_path, {"a.so": NOISY_LIBRARY})
    set_directory_field(path, 24, "<I", 900_000)
    (problem,) = inspect(str(path))["problems"]
    assert problem["message"] == "a.so is malformed: it ends before the 900000 bytes that it declares."


def test_the_checksum_covers_code_that_the_scan_skips(tmp_path: Path) -> None:
    path = wheel(tmp_path, {"a.fatbin": fatbin("sm_80", payload=bytes(1 << 20))})
    set_directory_field(path, 16, "<I", 1)
    assert "Bad CRC-32 for file 'a.fatbin'" in refusal(path).message


def test_a_malformed_binary_does_not_hide_the_others(tmp_path: Path) -> None:
    files = {
        "cut.so": cuda_library("sm_70")[:200],
        "half.so": elf({".nv_fatbin": fatbin("sm_75") + fatbin("sm_86")[:16] + bytes(96)}),
        "good.so": cuda_library("sm_80"),
    }
    report = inspect(str(wheel(tmp_path, files)))
    assert report["sass"] == ["sm_75", "sm_80"]
    cut, half = (problem["message"] for problem in report["problems"])
    assert cut.startswith("cut.so is malformed: it is truncated")
    assert half.startswith("half.so is malformed: its fat binary is damaged")


def test_refuses_a_zip_bomb_by_its_directory(tmp_path: Path) -> None:
    path = wheel(tmp_path, {"a.so": elf()})
    set_directory_field(path, 24, "<I", 3 << 30)
    assert "more than 100 times its size" in refusal(path).message


def test_refuses_a_tar_bomb_by_its_header(tmp_path: Path) -> None:
    member = tarfile.TarInfo("a/huge.so")
    member.size = 33 << 30
    (tmp_path / "a.tar.gz").write_bytes(gzip.compress(member.tobuf(tarfile.GNU_FORMAT)))
    assert "more than 32 GiB" in refusal(tmp_path / "a.tar.gz").message


def test_refuses_too_many_members_before_loading_the_directory(tmp_path: Path) -> None:
    count = members.MAX_MEMBERS + 1
    end_record_64 = struct.pack("<4sQHHIIQQQQ", b"PK\x06\x06", 44, 45, 45, 0, 0, count, count, 0, 0)
    locator = struct.pack("<4sIQI", b"PK\x06\x07", 0, 0, 1)
    (tmp_path / "a.whl").write_bytes(end_record_64 + locator + b"PK\x05\x06" + bytes(18))
    assert zipfile.is_zipfile(tmp_path / "a.whl")
    assert "more than 250,000 files" in refusal(tmp_path / "a.whl").message


def test_counts_members_of_every_kind_of_input(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(members, "MAX_MEMBERS", 1)
    for path in (wheel(tmp_path, {}), sdist(tmp_path, {"a": ""}), tmp_path):
        assert refusal(path).id == "input-too-large"
