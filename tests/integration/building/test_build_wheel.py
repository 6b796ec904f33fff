"""build_wheel on one host. Several tasks share a playbook, since starting one costs more than these builds."""

import json
import os
import zipfile
from pathlib import Path

import pytest

from support import projects
from support.commands import execute
from support.package_index import publish
from support.projects import answer_of
from support.roots import write_files
from support.servers import GitServer
from support.servers.git import make_repository
from support.stacks import actions, problem_ids

PATCH = """\
--- a/answer.c
+++ b/answer.c
@@ -3,2 +3,2 @@
 #endif
-int answer(void) { return 42 + MORE; }
+int answer(void) { return 7 + MORE; }
"""


@pytest.fixture
def source(tmp_path):
    return projects.write(tmp_path / "source with space")


@pytest.mark.covers("build_wheel")
def test_a_wheel_is_built_once_and_then_left_alone(build, python, journal, source, tmp_path):
    checked = build(path=source, check=True)
    assert (checked["changed"], checked["built"]) == (True, False)
    assert not any((tmp_path / name).exists() for name in ("prefix", "work"))

    first, again = build.all({"path": source}, {"path": source})

    assert (actions(first), first["built"], first["version"]) == (["install"], True, "1.0")
    assert answer_of(python) == 42
    assert "[1/2] Compiling" in Path(first["log"]).read_text()
    assert (again["changed"], again["built"]) == (False, False)
    assert (again["wheel"], again["key"]) == (first["wheel"], first["key"])
    assert sorted(os.listdir(source)) == ["answer.c", "project.txt", "pyproject.toml", "tiny", "tiny_backend.py"]
    assert not (source / "tiny/libanswer.so").exists()
    assert not [path for path in (tmp_path / "work/trees").iterdir() if path.is_dir()]
    provenance = json.loads(Path(first["wheel"]).with_name("provenance.json").read_text())
    assert (provenance["format"], provenance["key"], provenance["source"]) == (1, first["key"], str(source))

    next(python.parent.parent.glob("lib/*/site-packages/tiny/libanswer.so")).unlink()
    repaired = build(path=source)
    assert (actions(repaired), repaired["built"], answer_of(python)) == (["repair"], False, 42)

    removed, still = build.all({"state": "absent"}, {"state": "absent"})
    assert (actions(removed), actions(still)) == (["remove"], [])
    assert not list(python.parent.parent.glob("lib/*/site-packages/tiny*"))
    assert len(journal.builds()) == 1


@pytest.mark.slow
@pytest.mark.tools
def test_each_key_has_its_own_wheel_and_going_back_compiles_nothing(build, python, journal, source, tmp_path):
    (tmp_path / "seven.patch").write_text(PATCH)
    plain, flagged, patched, back = build.all(
        {"path": source},
        {"path": source, "env": journal.env | {"CFLAGS": "-DMORE=1"}},
        {"path": source, "patches": [tmp_path / "seven.patch"], "label": "ppu1.4.2"},
        {"path": source, "jobs": 1, "secret_env": {"TOKEN": "not-in-the-key"}},
    )

    assert [each["built"] for each in (plain, flagged, patched, back)] == [True, True, True, False]
    assert Path(plain["wheel"]).name == Path(flagged["wheel"]).name
    assert len({each["key"] for each in (plain, flagged, patched)}) == 3
    assert (back["key"], answer_of(python), patched["version"]) == (plain["key"], 42, "1.0+ppu1.4.2")

    other = projects.light_python(tmp_path / "other")
    index = (tmp_path / "prefix/gpufleet/wheelhouse/simple").as_uri()
    execute(other, "-m", "pip", "--isolated", "install", "--index-url", index, "tiny==1.0+ppu1.4.2")
    assert answer_of(other) == 7


@pytest.mark.slow
def test_a_source_on_the_host_is_watched_and_torch_is_in_the_key(build, python, journal, source):
    site = next(python.parent.parent.glob("lib/*/site-packages"))
    options = {"path": source, "remote_src": True}
    (source / "before.sh").write_text("python -c 'import torch'\n")
    write_files(site, {"torch.py": "", "torch-2.5.1.dist-info/METADATA": "Name: torch\nVersion: 2.5.1\n"})
    assert build(**options)["against"] == {"torch": "2.5.1"}

    (source / "answer.c").touch()
    assert not build(**options)["changed"]

    (source / "answer.c").write_text(projects.c_source(43))
    assert (build(**options)["built"], answer_of(python)) == (True, 43)

    (site / "torch-2.5.1.dist-info").rename(site / "torch-2.6.0.dist-info")
    (site / "torch-2.6.0.dist-info/METADATA").write_text("Name: torch\nVersion: 2.6.0\n")
    assert build(**options)["built"]
    assert len(journal.builds()) == 3


@pytest.mark.tools
def test_a_failure_says_why_and_leaves_the_working_wheel(build, python, journal, source, tmp_path):
    secret = "hunter2-hunter2"
    unbuildable = projects.write(tmp_path / "a", {"answer.c": "#include <rapidjson/absent.h>\n", "before.sh": "env\n"})
    unloadable = projects.write(tmp_path / "b", {"tiny/__init__.py": "raise ImportError('no such symbol')"})
    (tmp_path / "unfit.patch").write_text(PATCH.replace("42", "41"))

    _, compiling, importing, patching, empty, version = build.all(
        {"path": source},
        {"path": unbuildable, "secret_env": {"TOKEN": secret}},
        {"path": unloadable},
        {"path": source, "patches": [tmp_path / "unfit.patch"]},
        {"path": source, "command": "true"},
        {"path": source, "version": "2.0"},
    )

    log = Path(compiling["log"]).read_text()
    assert "rapidjson/absent.h: No such file" in log
    assert "rapidjson/absent.h" in compiling["msg"]
    assert compiling["diagnosis"][0]["id"] == "dev-package-missing"
    assert "TOKEN=" in log
    leaks = [path for path in tmp_path.rglob("*") if path.is_file() and secret.encode() in path.read_bytes()]
    assert (leaks, secret in json.dumps(compiling)) == ([], False)
    assert "no such symbol" in importing["msg"]
    assert [problem_ids(each) for each in (patching, empty, version)] == [
        ["patch-failed"],
        ["no-wheel"],
        ["wrong-version"],
    ]
    assert len(journal.builds()) == 4, "a compile error is not tried again"
    assert answer_of(python) == 42
    assert not build(path=source)["changed"]


@pytest.mark.slow
@pytest.mark.tools
def test_a_branch_moves_only_when_asked_to(build, python, tmp_path):
    first = make_repository(tmp_path / "git/tiny", projects.files())
    with GitServer(tmp_path / "git", auth=("reader", "s3cret-word")) as server:
        address = server.url.replace("://", "://reader:s3cret-word@")
        options = {"git": f"{address}/tiny", "ref": "main"}
        assert list(build(**options)["pins"].values()) == [first]
        make_repository(tmp_path / "git/tiny", projects.files(answer=43))

        stays, moves, moved = build.all(options, options | {"update": True}, options | {"update": True})

        assert [each["changed"] for each in (stays, moves, moved)] == [False, True, False]
    assert answer_of(python) == 43
    assert not build(**options)["changed"], "a converged host needs no server"
    written = [path for name in ("prefix", "work") for path in (tmp_path / name).rglob("*") if path.is_file()]
    assert not [path for path in written if b"s3cret-word" in path.read_bytes()]


@pytest.mark.slow
def test_an_sdist_comes_from_the_index_with_its_dependencies(build, python, file_server, tmp_path):
    needed = build(name="needed", path=projects.write(tmp_path / "needed", name="needed"), install=False)
    sdists = [projects.sdist(tmp_path, version=version, requires="needed") for version in ("1.0", "1.1")]
    indexes = {"url": publish(file_server, "simple", *sdists, Path(needed["wheel"]))}
    assert not list(python.parent.parent.glob("lib/*/site-packages/needed*"))

    corrupt, absent, built = build.all(
        {"sdist": "tiny==1.1", "indexes": indexes, "checksum": f"sha256:{'0' * 64}"},
        {"sdist": "tiny==3", "indexes": indexes},
        {"sdist": "Tiny == 1.0", "indexes": indexes},
    )

    assert (problem_ids(corrupt), problem_ids(absent)) == (["download-corrupt"], ["sdist-not-found"])
    assert "1.0, 1.1" in absent["msg"]
    assert (built["version"], answer_of(python), answer_of(python, "needed")) == ("1.0", 42, 42)


@pytest.mark.slow
@pytest.mark.tools
def test_an_editable_checkout_keeps_its_edits_and_rebuilds_them(build, python, tmp_path):
    make_repository(tmp_path / "tiny.git", projects.files(), tags=["v1"])
    checkout = tmp_path / "checkout"
    options = {"git": tmp_path / "tiny.git", "ref": "v1", "editable": True, "checkout": checkout}
    assert [each["changed"] for each in build.all(options, options)] == [True, False]
    assert execute("git", "describe", cwd=checkout).strip() == "v1"

    (checkout / "answer.c").write_text(projects.c_source(99))
    assert (build(**options)["built"], answer_of(python)) == (True, 99)

    assert build(state="absent")["changed"]
    assert "99" in (checkout / "answer.c").read_text()


@pytest.mark.slow
@pytest.mark.tools
def test_a_recipe_builds_its_native_dependency_once(build, python, journal, tmp_path):
    library = {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(base C)\nadd_executable(base-opt main.c)\n"
        "install(TARGETS base-opt DESTINATION bin)\n",
        "main.c": '#include <stdio.h>\nint main(void) { printf("%d\\n", NUMBER); }\n',
    }
    pinned = make_repository(tmp_path / "base.git", library)
    make_repository(tmp_path / "base.git", {"main.c": "#error only the pinned revision compiles\n"})
    more = {
        "cmake/info.json": json.dumps({"base_hash": pinned}),
        "before.sh": 'mkdir -p out && cp "$BASE/bin/base-opt" out/\n',
        "tests/check.py": "import tiny; print(tiny.answer())\n",
    }
    source = projects.write(tmp_path / "source", more)
    recipes = {
        "base.yml": {
            "kind": "native",
            "git": str(tmp_path / "base.git"),
            "uses": [],
            "steps": [{"run": ["sh", "-c", f"echo base here 0 >> {journal.path}"]}, "cmake"],
        },
        "tiny.yml": {
            "depends": {
                "base": {"ref_from": [{"file": "cmake/hash.txt"}, {"file": "cmake/info.json", "key": "base_hash"}]}
            },
            "env": {"BASE": "{depends.base}"},
            "programs": ["**/base-opt"],
            "checks": {"keep": ["tests"], "commands": [["{python}", "{kept}/tests/check.py"], ["base-opt"]]},
        },
    }
    write_files(tmp_path / "catalog/recipes", {name: json.dumps(recipe) for name, recipe in recipes.items()})
    build.host["gpufleet_catalog"] = [tmp_path / "catalog"]
    options = {"path": source, "depends": {"base": {"cmake_args": ["-DCMAKE_C_FLAGS=-DNUMBER=5"]}}}

    first, second = build.all(options, options | {"env": journal.env | {"CFLAGS": "-DMORE=1"}})

    assert (first["built"], second["built"], answer_of(python)) == (True, True, 43)
    assert (len(journal.builds("base")), len(journal.builds("tiny"))) == (1, 2)
    assert execute("sh", "-c", f". {tmp_path}/prefix/gpufleet/env.sh && base-opt") == "5\n"
    assert "tiny-1.0.dist-info/kept/tests/check.py" in zipfile.ZipFile(second["wheel"]).namelist()
    assert "command: passed: python: 43" in Path(second["log"]).read_text()


@pytest.mark.slow
def test_a_wheel_that_another_depends_on_is_built_first_and_installed_with_it(build, python, tmp_path):
    helper = projects.write(tmp_path / "helper", name="helper", answer=5)
    source = projects.write(tmp_path / "source", {"before.sh": "python -c 'import helper'"}, requires="helper")

    result = build(path=source, depends={"helper": {"path": helper}})

    assert (actions(result), answer_of(python), answer_of(python, "helper")) == (["install"], 42, 5)


@pytest.mark.slow
def test_edits_in_a_prepared_tree_are_kept_and_never_reach_the_wheel(build, python, journal, source):
    tree = Path(build(path=source, prepare_only=True)["tree"])
    assert (
        execute("sh", "-c", '. ./build-env.sh && echo "$PWD $JOURNAL"', cwd=tree) == f"{tree}/source {journal.path}\n"
    )
    (tree / "source/answer.c").write_text(projects.c_source(99))

    assert (build(path=source)["built"], answer_of(python)) == (True, 42)
    assert "99" in Path(f"{tree}-edited/answer.c").read_text()
