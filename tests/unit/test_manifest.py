import os

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._state import manifest


@pytest.fixture
def recorded(tmp_path):
    """A root behind a link, with names inside it, beside it and absolute."""
    (tmp_path / "store/root/inner").mkdir(parents=True)
    root = tmp_path / "root"
    root.symlink_to("store/root")
    files = ["inner/file", "../beside", str(tmp_path / "absolute")]
    for name in files:
        (root / name).write_text("text")
    (root / "link").symlink_to("inner/file")
    return root, manifest.record(str(root), [*files, "link"])


def test_drift_names_each_file_by_its_whole_path(recorded, tmp_path):
    root, entries = recorded
    os.utime(root / "inner/file", (0, 0))
    assert manifest.drift(str(root), entries) == []

    (root / "inner/file").write_text("else")
    (root / "../beside").chmod(0o700)
    (tmp_path / "absolute").unlink()
    (root / "link").unlink()
    (root / "link").symlink_to("elsewhere")

    assert manifest.drift(str(root), entries) == [
        f"altered: {root}/inner/file",
        f"altered: {root}/../beside",
        f"missing: {tmp_path}/absolute",
        f"altered: {root}/link",
    ]


def test_without_its_root_only_absolute_names_are_found(recorded, monkeypatch):
    root, entries = recorded
    monkeypatch.chdir(root)
    root.unlink()

    assert manifest.drift(str(root), entries) == [
        f"missing: {root}/{name}" for name in ("inner/file", "../beside", "link")
    ]
