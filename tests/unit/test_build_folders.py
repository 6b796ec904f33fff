"""What a build keeps under work_dir, when that is damaged or used again: its venv, its tree, and patched sources."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._base.files import sha256_file
from ansible_collections.gpufleet.stack.plugins.module_utils._base.process import Completed
from ansible_collections.gpufleet.stack.plugins.module_utils._build import archive, patches, pep517, produce
from ansible_collections.gpufleet.stack.plugins.module_utils._build.build_venv import BuildVenv
from ansible_collections.gpufleet.stack.plugins.module_utils._build.products import BuildCache, Product
from ansible_collections.gpufleet.stack.plugins.module_utils._build.spec import Source, Spec
from ansible_collections.gpufleet.stack.plugins.module_utils._build.tree import Tree
from ansible_collections.gpufleet.stack.plugins.module_utils._components.wheel import installing
from ansible_collections.gpufleet.stack.plugins.module_utils._runtime.session import Session
from ansible_collections.gpufleet.stack.plugins.module_utils._state.receipts import Receipt
from ansible_collections.gpufleet.stack.plugins.module_utils._tools import pip
from support.commands import execute
from support.roots import write_files

SPEC = Spec("p", "wheel", Source("folder", "p"))


@pytest.fixture
def session(tmp_path):
    return Session(
        "build", {"prefix": str(tmp_path / "prefix"), "work_dir": str(tmp_path / "work"), "keep_tree": False}, {}
    )


class TestVenv:
    @pytest.fixture
    def provide(self, session, tmp_path, monkeypatch):
        """Notes what pip is asked for, which takes a second each time."""
        self.asked, self.visible = [], tmp_path / "env/lib/python3/site-packages"
        monkeypatch.setattr(pip, "run", lambda *call: self.asked.append(call[2][3:]) or Completed(0, ""))

        def provide(*requirements):
            venv = BuildVenv(session, {"executable": sys.executable, "version": "3"}, ["p"], [str(self.visible)])
            venv.provide(requirements, {})
            return venv

        return provide

    def test_a_requirement_that_the_target_python_meets_brings_its_program_alone(self, provide, session, tmp_path):
        write_files(
            self.visible, {f"{name}-1.dist-info/RECORD": f"../../../bin/{name},,\n" for name in ("ninja", "gcc")}
        )
        for name in ("ninja", "gcc"):
            write_files(tmp_path, {f"env/bin/{name}": ""})
            (tmp_path / "env/bin" / name).chmod(0o755)

        env = provide("Ninja>=1").on_path({"PATH": "/nowhere"})

        assert Path(session.which("ninja", env)).resolve() == tmp_path / "env/bin/ninja"
        assert session.which("gcc", env) is None
        provide("Ninja>=1")
        (self.visible / "ninja-1.dist-info").rename(self.visible / "ninja-0.dist-info")
        provide("Ninja>=1")
        assert self.asked == [["Ninja>=1"]] * 2

    def test_a_token_in_a_requirement_reaches_pip_and_no_file(self, provide):
        private = "a @ git+https://job:s3cret-word@git.invalid/a"
        provide(private)
        venv = provide(private, "b")
        assert self.asked == [[private], [private, "b"]]
        assert "s3cret" not in (venv.folder / "installed.json").read_text()

    def test_a_purged_venv_is_made_again(self, provide):
        site = next(provide().folder.glob("lib/*/site-packages"))
        write_files(site, {"a.py": "", "a-1.dist-info/RECORD": "a.py,,\na-1.dist-info/RECORD,,\n"})
        assert [provide("a").is_new, provide("a").is_new] == [False, False]
        (site / "a.py").unlink()
        assert (provide("a").is_new, self.asked) == (True, [["a"], ["a"]])


def test_every_edit_of_a_tree_is_kept(session):
    toolchain = SimpleNamespace(key="k", facts={}, spec=SPEC)
    for edit in ("first edit", "second edit", "third edit"):
        with Tree(session, toolchain).opened() as tree:
            write_files(tree.source, {"a.c": ""})
            tree.note_source()
        write_files(tree.source, {"a.c": edit})
    assert [Path(f"{tree.root}-{name}/a.c").read_text() for name in ("edited", "edited-2")] == [
        "first edit",
        "second edit",
    ]


def test_a_native_dependency_that_lost_a_file_is_unpacked_again(session, tmp_path, monkeypatch):
    write_files(tmp_path / "built", {"lib/a.a": "a", "include/a.h": "h"})
    archive.pack_folder(tmp_path / "built", tmp_path / "a.tar.gz")
    products = [Product(tmp_path / "a.tar.gz", {})] * 2
    monkeypatch.setattr(produce, "produce", lambda toolchain: products.pop())
    toolchain = SimpleNamespace(session=session, spec=SPEC, key="k")

    (produce._unpacked(toolchain) / "include/a.h").unlink()

    assert [(produce._unpacked(toolchain) / "include/a.h").read_text() for _ in range(2)] == ["h", "h"]


@pytest.mark.parametrize("has_patch", [True, False], ids=["patch", "git"])
@pytest.mark.tools
def test_a_patch_goes_into_an_editable_source_once(session, tmp_path, monkeypatch, has_patch):
    monkeypatch.setattr(session, "which", lambda *_: has_patch)
    text = "--- a/file\n+++ b/file\n@@ -2,3 +2,5 @@\n 2\n 3\n }\n+added\n+}\n"
    write_files(tmp_path / "p", {"file": "1\n2\n3\n}\n"})
    for _ in range(2):
        patches.apply(
            session, Spec("p", "wheel", SPEC.source, patches=[{"name": "a.patch", "text": text}]), tmp_path / "p"
        )
    assert (tmp_path / "p/file").read_text() == "1\n2\n3\n}\nadded\n}\n"


def test_a_backend_may_spawn_processes(tmp_path):
    backend = "import multiprocessing\ndef build_wheel():\n    child = multiprocessing.get_context('spawn').Process()\n"
    write_files(tmp_path, {"backend.py": f"{backend}    child.start()\n    child.join()\n    return child.exitcode\n"})
    system, answer = {"build-backend": "backend", "backend-path": ["."]}, tmp_path / "answer.json"
    execute(*pep517.hook_command(sys.executable, system, "build_wheel", [], answer), cwd=tmp_path)
    assert json.loads(answer.read_text()) == 0


def test_rollback_installs_no_damaged_wheel(session, tmp_path):
    write_files(tmp_path, {"p.whl": "wheel"})
    sha256 = sha256_file(tmp_path / "p.whl")
    file = (
        BuildCache(tmp_path / "house")
        .add(tmp_path / "p.whl", {"key": "k", "name": "p", "file": "p.whl", "sha256": sha256})
        .file
    )
    receipt = Receipt(
        "wheel-p",
        "wheel:p",
        "1",
        "/",
        details={"wheel": str(file), "sha256": "of an earlier build of this key", "python": None},
    )
    installing.restore(session, receipt)
    file.write_text("wheal")
    with pytest.raises(StackError, match="is damaged"):
        installing.restore(session, receipt)
