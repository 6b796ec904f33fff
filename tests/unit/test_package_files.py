"""Files that list Python packages, as people save them, read by the real uv."""

from pathlib import Path

import pytest
import uv
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.lock import Lock
from ansible_collections.gpufleet.stack.plugins.plugin_utils._packages import peers
from ansible_collections.gpufleet.stack.plugins.plugin_utils._packages.inputs import project, requirements_file

LOCKS = sorted((Path(__file__).parents[1] / "fixtures/locks").glob("*.lock"))
HASH = "ab" * 32


def read(folder, content):
    (folder / "requirements.txt").write_bytes(content)
    return requirements_file.read(folder / "requirements.txt", uv.find_uv_bin())


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.permutations(
        [
            "Top[fast]>=1 ; python_version > '3'",
            f"base==1 \\\n  --hash=sha256:{HASH}",
            "--pre",
            "-i https://a.example/simple",
            "",
            "# -i https://old.example",
        ]
    ),
    st.sampled_from(["\n", "\r\n", "  # why\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_order_comments_and_encoding_make_no_difference(tmp_path_factory, lines, end, encoding):
    need = read(tmp_path_factory.mktemp("file"), "".join(line + end for line in lines).encode(encoding))
    assert {(each.name.lower(), str(each.specifier), *each.extras) for each in map(Requirement, need.requirements)} == {
        ("top", ">=1", "fast"),
        ("base", "==1"),
    }
    assert (need.hashes, need.pre, need.index_url) == ({"base": [HASH]}, True, "https://a.example/simple")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"-e .\n", "editable"),
        (b"-r gone.txt\n", "gone.txt"),
        (b"top=1\n", "top=1"),
        (b"top  # caf\xe9\n", "UTF-8"),
        (b"git+https://user:secret-word@git.example/top\n", "NAME @ URL"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, content, cause):
    with pytest.raises(StackError) as raised:
        read(tmp_path, content)
    assert (cause in str(raised.value), "secret-word" in str(raised.value)) == (True, False)


def test_a_projects_git_source_is_not_taken_from_an_index(tmp_path):
    source = 'a = {git = "https://git.example/a", tag = "v2"}'
    text = f'[project]\nname = "p"\ndependencies = ["a>1"]\n[tool.uv.sources]\n{source}'
    (tmp_path / "pyproject.toml").write_text(text)
    [found] = project.read(tmp_path / "pyproject.toml", [], []).requirements
    assert Requirement(found).url == "git+https://git.example/a@v2"


@pytest.mark.parametrize(
    ("text", "extras", "cause"),
    [
        ('[project]\nname = "p"\ndynamic = ["dependencies"]', [], "does not list its dependencies"),
        ('[tool.poetry.dependencies]\na = "*"', [], "does not list its dependencies"),
        ('[project]\nname = "p"\noptional-dependencies = {gpu = []}', ["gpus"], "Did you mean gpu"),
        ("[project", [], "not valid TOML"),
    ],
)
def test_a_project_that_cannot_be_read_is_named(tmp_path, text, extras, cause):
    (tmp_path / "pyproject.toml").write_text(text)
    with pytest.raises(StackError, match=cause):
        project.read(tmp_path / "pyproject.toml", extras, [])


@pytest.mark.parametrize("saved", LOCKS, ids=lambda path: path.name)
def test_the_lock_of_every_release_opens_whole(saved):
    lock = Lock.read(saved)
    assert lock.text() == saved.read_text()
    assert [len(lock.package_sets("3.11.2", "x86_64", glibc)) for glibc in ("2.31", "2.36", "2.39")] == [0, 1, 1]


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda text: text.replace("format: 1", "format: 2"), "newer-format"),
        (lambda text: text.replace("'3.11'", "3.11"), "bad-lock"),
        (lambda text: text[: text.index("python:\n")], "bad-lock"),
        (lambda text: f"<<<<<<< HEAD\n{text}=======\n", "bad-lock"),
    ],
)
def test_a_damaged_lock_is_refused(tmp_path, change, problem):
    (tmp_path / "stack.lock").write_text(change(LOCKS[0].read_text()))
    with pytest.raises(StackError) as raised:
        Lock.read(tmp_path / "stack.lock")
    assert raised.value.id == problem


def test_a_new_host_follows_the_peers_that_asked_for_the_same(tmp_path):
    for asked, version in ((["torch==2.4", "six"], "2.4"), (["torch==2.14", "six"], "2.14")):
        peers.remember(tmp_path, "3.11.2", "x86_64", asked, {"torch": version})
    assert peers.recall(tmp_path, "3.11.9", "x86_64", ["six", "torch==2.4", "new"]) == {"torch": "2.4"}
    assert (
        peers.recall(tmp_path, "3.11.9", "x86_64", ["other"]) == peers.recall(tmp_path, "3.12", "x86_64", ["six"]) == {}
    )


def test_every_line_for_a_package_counts(tmp_path):
    assert read(tmp_path, b"top[a]>=1\nTop<3  # why\n").requirements == ["top[a]>=1", "Top<3"]
