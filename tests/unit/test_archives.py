import bz2
import gzip
import io
import lzma
import subprocess
import tarfile

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.archives import unpack
from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError


def make_tar(path, *members):
    """Each member is a name with its content, or a name with a kind of link and its target."""
    with tarfile.open(path, "w") as tar:
        for name, *rest in members:
            info, content = tarfile.TarInfo(name), b""
            if len(rest) == 1:
                content, info.size, info.mode, info.uid = rest[0], len(rest[0]), 0o4777, 1234
            else:
                info.type, info.linkname = rest
            tar.addfile(info, io.BytesIO(content))
    return path


@pytest.mark.parametrize(
    "compressor", ["cat", "gzip", *(pytest.param(name, marks=pytest.mark.tools) for name in ("xz", "zstd"))]
)
def test_links_inside_the_tree_stay_and_modes_are_made_safe(tmp_path, compressor):
    tar = make_tar(tmp_path / "a.tar", ("top/targets/lib/a.so", b"code"), ("top/lib", tarfile.SYMTYPE, "targets/lib"))
    (tmp_path / "packed").write_bytes(subprocess.check_output([compressor], input=tar.read_bytes()))

    unpack(tmp_path / "packed", tmp_path / "out", strip_top=True)

    library = tmp_path / "out/lib/a.so"
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["lib", "targets"]
    assert (library.read_bytes(), library.stat().st_mode & 0o7777) == (b"code", 0o755)
    assert library.stat().st_uid == tmp_path.stat().st_uid


@pytest.mark.parametrize(
    "members",
    [
        [("../outside", b"x")],
        [("{folder}/outside", b"x")],
        [("way", tarfile.SYMTYPE, ".."), ("way/outside", b"x")],
        [("way", tarfile.SYMTYPE, "{folder}")],
        [("hard", tarfile.LNKTYPE, "../a.tar")],
        [("late", tarfile.SYMTYPE, "dot/.."), ("dot", tarfile.SYMTYPE, ".")],
    ],
)
def test_a_member_that_leads_outside_is_refused(tmp_path, members):
    placed = [[part.format(folder=tmp_path) if isinstance(part, str) else part for part in each] for each in members]
    with pytest.raises(StackError, match="leads outside its folder"):
        unpack(make_tar(tmp_path / "a.tar", *placed), tmp_path / "out")
    assert not (tmp_path / "outside").exists()


@pytest.mark.parametrize("kept", [0, 20, -4])
def test_a_truncated_archive_is_refused(tmp_path, kept):
    tar = make_tar(tmp_path / "a.tar", ("file", bytes(range(256)) * 100))
    (tmp_path / "cut.tar.gz").write_bytes(subprocess.check_output(["gzip"], input=tar.read_bytes())[:kept])
    with pytest.raises(StackError, match="not a whole archive"):
        unpack(tmp_path / "cut.tar.gz", tmp_path / "out")


@pytest.mark.parametrize("module", [gzip, lzma, bz2])
def test_without_the_hosts_programs_every_stream_is_read_and_checked(tmp_path, monkeypatch, module):
    monkeypatch.setenv("PATH", "")
    tar = make_tar(tmp_path / "a.tar", ("first", b"1"), ("second", b"2")).read_bytes()
    packed = module.compress(tar[:1024]) + module.compress(tar[1024:])
    (tmp_path / "whole").write_bytes(packed)
    (tmp_path / "cut").write_bytes(packed[:-3])

    unpack(tmp_path / "whole", tmp_path / "out")

    assert (tmp_path / "out/second").read_bytes() == b"2"
    with pytest.raises(StackError, match="not a whole archive"):
        unpack(tmp_path / "cut", tmp_path / "out")
