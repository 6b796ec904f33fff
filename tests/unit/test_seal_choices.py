"""What sealing takes, and what it leaves."""

import os
import re
from pathlib import Path

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._base.files import remove
from ansible_collections.gpufleet.stack.plugins.module_utils._operations.seal import caches, toolkits
from ansible_collections.gpufleet.stack.plugins.module_utils._runtime.session import Session
from ansible_collections.gpufleet.stack.plugins.module_utils._state import receipts
from support.roots import write_files

ROOT = Path(__file__).parents[2]
KEPT = {"jobs", "logs", "local-builds"}
OURS = [
    f"downloads/{'a' * 64}/cuda.run",
    "downloads/by-address/note",
    f"builds/{'b' * 32}/kernels.whl",
    "cache/pip/page",
    "trees/kernels-0123456789/source/setup.py",
    "native/.llvm-0123456789ab.partial/lib",
    "tools/pip-x86_64-python3.11/bin/pip",
    f"tmp/{os.uname().nodename}-42/file",
]
THEIRS = ["cache/huggingface/model", "downloads/data.zip", "tests/test_mine.py", "tmp/run-1/out", "tools/train.sh"]


def session_in(work_dir, prefix):
    return Session("seal", {"work_dir": str(work_dir), "prefix": str(prefix)}, {})


def left_after_clearing(session):
    for path in caches.find(session)["work_dir"]:
        remove(path)
    return sorted(str(path.relative_to(session.work_dir)) for path in session.work_dir.rglob("*") if path.is_file())


def test_every_folder_that_the_source_makes_in_work_dir_is_cleared_or_kept_on_purpose():
    sources = [path.read_text() for folder in ("plugins", "src") for path in (ROOT / folder).rglob("*.py")]
    made = {pair for text in sources for pair in re.findall(r'work_dir / "([\w-]+)"(?: / "([\w-]+)")?', text)}
    source_cache = (ROOT / "plugins/module_utils/_build/source_cache.py").read_text()
    folders = {name for name, _ in made} | set(re.findall(r'folder / "([\w-]+)"', source_cache))
    assert folders - KEPT == set(caches.WORK_FOLDERS)
    named = [(name, inner) for name, inner in made if inner and name not in KEPT]
    assert [pair for pair in named if not re.fullmatch(caches.WORK_FOLDERS[pair[0]], pair[1])] == []


def test_on_a_data_disk_the_users_files_stay_also_in_folders_of_the_same_name(tmp_path):
    write_files(tmp_path / "data", dict.fromkeys([*OURS, *THEIRS], "x"))
    assert left_after_clearing(session_in(tmp_path / "data", tmp_path / "prefix")) == THEIRS


def test_a_work_dir_of_its_own_is_cleared_of_all_but_the_prefix(tmp_path):
    write_files(tmp_path / "gpufleet", dict.fromkeys([*OURS, "cache/uv/wheel", "tools/gpufleet/env.sh"], "x"))
    session = session_in(tmp_path / "gpufleet", tmp_path / "gpufleet/tools")
    assert left_after_clearing(session) == ["tools/gpufleet/env.sh"]


def test_an_inactive_toolkit_that_a_wheel_names_stays(tmp_path):
    session = session_in(tmp_path / "work", tmp_path)
    folder = session.prefix.store / "cuda-12.4.1-0"
    write_files(folder, {"bin/nvcc": ""})
    (tmp_path / "cuda-12.4.1").symlink_to(session.prefix.link_target(str(folder)))
    cuda = receipts.Receipt("cuda-12.4.1", "cuda", "12.4.1", str(folder), True, "cuda")
    wheel = receipts.Receipt("wheel-kernels", "wheels", "1.0", str(tmp_path), False, "wheel")
    wheel.inputs["toolkit"] = str(tmp_path / "cuda-12.4.1")
    receipts.write(receipts.path_of(session.prefix, cuda.id), cuda)
    assert toolkits.find(session, "12.4.1").folder == folder

    receipts.write(receipts.path_of(session.prefix, wheel.id), wheel)
    with pytest.raises(StackError, match="in use by the stack's wheel-kernels"):
        toolkits.find(session, "12.4.1")


def test_a_toolkit_whose_removal_was_cut_short_is_still_known(tmp_path, monkeypatch):
    session = session_in(tmp_path / "work", tmp_path / "prefix")
    write_files(tmp_path / "old", dict.fromkeys(["a/file", "bin/nvcc", "nvvm/cicc"], ""))

    def until_nvvm(path):
        if path.name == "nvvm":
            raise KeyboardInterrupt
        remove(path)

    monkeypatch.setattr(toolkits, "remove", until_nvvm)
    with pytest.raises(KeyboardInterrupt):
        toolkits.delete(session, toolkits.find(session, str(tmp_path / "old")))
    assert toolkits.find(session, str(tmp_path / "old")).folder == tmp_path / "old"
