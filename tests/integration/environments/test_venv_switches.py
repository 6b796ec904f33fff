"""The stack's venv is built beside the one in use, proved, and switched to."""

import json
import shutil

import pytest

from support import projects
from support.commands import execute
from support.python_site import changes
from support.stacks import problem_ids
from support.vendor_index import add_wheel


def test_a_broken_release_never_shows_and_a_good_one_is_staged_switched_to_and_rolled_back(site):
    site.publish("base", "1.0")
    for version, code in (("1.0", ""), ("2.0", "import gone"), ("3.0", "")):
        site.publish("top", version, "base", code=code)
    site.run("apply", ["top==1.0"])
    first = site.venv()

    assert "top cannot be imported" in site.run("apply", ["top==2.0"], status=1)["problems"][0]["message"]
    assert (site.venv(), list(first.parent.iterdir())) == (first, [first])

    staged = site.run("apply", ["top==3.0"], "--stage-only")
    assert [(each["component"], each["staged"]) for each in staged["changes"]] == [("pip", True)]
    assert (site.venv(), site.shell("top")) == (first, "1.0")
    assert execute(site.prefix() / "gpufleet/next-venv/bin/top").strip() == "3.0"
    assert site.run("plan", ["top==3.0"], "--stage-only")["changes"] == []

    site.server.requests.clear()
    assert changes(site.run("apply", ["top==3.0"])) == [("pip", "activate")]
    assert (site.shell("top"), site.server.requests) == ("3.0", [])
    for name in ("base/__init__.py", next(site.file("base").glob("__pycache__/*.pyc"))):
        assert site.file(name).samefile(first / site.file(name).relative_to(site.venv()))

    assert changes(site.run("rollback")) == [("pip", "rollback")]
    assert (site.venv(), site.shell("top"), site.run("plan", ["top==1.0"])["changes"]) == (first, "1.0", [])


def test_dependencies_are_watched_and_their_damage_survives_neither_repair_nor_rollback(site):
    site.publish("base", "1.0")
    for version in ("1.0", "2.0"):
        site.publish("top", version, "base")
        site.run("apply", [f"top=={version}"])
    site.publish("base", "2.0")
    with site.file("base/__init__.py").open("a") as shared:
        shared.write("version = 'edited'")
    site.server.stop()

    assert changes(site.run("apply", ["top==2.0"])) == [("pip", "repair")]
    assert site.versions("base") == ["1.0"]

    site.run("rollback")
    assert site.versions("top", "base") == ["1.0", "1.0"]

    shutil.rmtree(site.file("base"))
    shutil.rmtree(site.file("base-1.0.dist-info"))
    assert changes(site.run("apply", ["top==1.0"])) == [("pip", "repair")]
    site.run("report", ["top==1.0"], "-o", site.folder / "bom.json")
    listed = {each.get("purl") for each in json.loads((site.folder / "bom.json").read_text())["components"]}
    assert {"pkg:pypi/top@1.0", "pkg:pypi/base@1.0"} <= listed


def test_what_users_add_is_carried_forwards_and_back(site):
    for version in ("1.0", "2.0"):
        site.publish("top", version)
    site.run("apply", ["top==1.0"])
    editable = site.folder / "editable"
    editable.mkdir()
    (editable / "mine.py").write_text("def main():\n    print('edited')")
    site.file("mine.pth").write_text(f"{editable}\n")
    site.shell(f"pip install --no-index {site.wheel('before', '1.0')} {site.wheel('regretted', '1.0')}")
    site.run("apply", ["top==2.0"], "--stage-only")
    site.shell(f"python -m pip install --no-index {site.wheel('meanwhile', '1.0')} && pip uninstall --yes regretted")

    site.run("apply", ["top==2.0"])
    assert site.shell("top; before; meanwhile; python -c 'import mine; mine.main()'").split() == [
        "2.0",
        "1.0",
        "1.0",
        "edited",
    ]
    assert site.versions("regretted") == ["-"]
    assert "@" not in site.shell("pip freeze | grep top")

    site.shell(f"pip install --no-index {site.wheel('after', '1.0')}")
    site.run("rollback")
    assert site.shell("top; before; meanwhile; after").split() == ["1.0"] * 4


@pytest.mark.slow
def test_a_busy_gpu_holds_back_the_packages_and_the_wheels_together(site):
    for version in ("1.0", "2.0"):
        site.publish("top", version)
    site.publish("needed", "1.0")

    def wheels(answer):
        return [
            {"name": "tiny", "path": projects.write(site.folder / f"tiny{answer}", answer=answer, requires="needed")}
        ]

    site.run("apply", ["top==1.0"], wheels=wheels(1))
    smi = site.folder / "bin/nvidia-smi"
    smi.parent.mkdir()
    smi.write_text('#!/bin/sh\ncase $1 in --query-compute-apps*) echo "1, train.py" ;; *) exit 9 ;; esac\n')
    smi.chmod(0o755)
    site.controller.environment["PATH"] += f":{smi.parent}"
    seen = "top; python -c 'import tiny; print(tiny.answer())'"

    held = site.run("apply", ["top==2.0"], wheels=wheels(2))
    assert (site.shell(seen).split(), "train.py" in str(held["warnings"])) == (["1.0", "1"], True)

    smi.unlink()
    assert changes(site.run("apply", ["top==2.0"], wheels=wheels(2))) == [
        ("pip", "activate"),
        ("wheel:tiny", "activate"),
    ]
    assert site.shell(seen).split() == ["2.0", "2"]

    site.file("needed/__init__.py").unlink()
    assert changes(site.run("apply", ["top==2.0"], wheels=wheels(2))) == [("wheel:tiny", "repair")]
    assert sorted(changes(site.run("rollback", None, "--tags", "pip"))) == [
        ("pip", "rollback"),
        ("wheel:tiny", "rollback"),
    ]
    assert (site.shell(seen).split(), site.run("plan", ["top==1.0"], wheels=wheels(1))["changes"]) == (["1.0", "1"], [])


@pytest.mark.slow
def test_entries_that_conflict_are_a_problem_unless_a_later_one_names_the_version(site):
    for version in ("1.0", "2.0"):
        site.publish("base", version)
    site.publish("old", "1.0", "base<2")
    site.publish("new", "1.0", "base>=2")
    site.publish("any", "1.0", "base")

    assert problem_ids(site.run("plan", ["old", {"name": "new"}], status=1)) == ["pip-conflict"]
    site.run("apply", ["any", {"name": "old"}])
    assert problem_ids(site.run("plan", ["any", "new", {"name": "old"}], status=1)) == ["pip-conflict"]

    assert problem_ids(site.run("plan", ["base==1.0", {"name": "base>=2"}], status=1)) == ["pip-conflict"]

    # Where the controller cannot tell, the host does.
    unchecked = {"name": "new", "env": {"PIP_NO_BINARY": "other"}}
    assert problem_ids(site.run("apply", ["old", unchecked], status=1)) == ["pip-conflict"]
    assert site.versions("base", "new") == ["1.0", "-"]

    site.run("apply", ["old", {"name": "base==2.0"}])
    assert site.versions("base") == ["2.0"]


@pytest.mark.slow
def test_removing_python_leaves_a_prefix_that_works_and_keeps_what_users_added(site):
    site.publish("top", "1.0")
    site.run("apply", ["top"])
    site.shell(f"pip install --no-index {site.wheel('mine', '1.0')}")
    absent = {"state": "absent"}

    assert problem_ids(site.run("plan", ["top"], python=absent, status=1)) == ["python-missing"]
    assert changes(site.run("apply", python=absent)) == [("python", "remove")]
    assert site.run("status", python=absent)["installed"] == []

    site.run("apply", ["top"])
    assert site.versions("top", "mine") == ["1.0", "1.0"]


@pytest.mark.slow
def test_only_the_last_two_changes_are_kept_for_rollback(site):
    for version in "1234":
        site.publish("top", version)
        site.run("apply", [f"top=={version}"])
    assert len(list(site.venv().parent.iterdir())) == 3

    for version in "32":
        site.run("rollback")
        assert site.shell("top") == version
    assert problem_ids(site.run("rollback", status=1)) == ["not-kept"]


@pytest.mark.slow
def test_an_upgrade_whose_canary_fails_reaches_no_other_host(site):
    for version in ("1.0", "2.0"):
        site.publish("top", version)
    site.names = ["a", "b"]
    site.run("apply", ["top==1.0"])
    seen = site.folder / "seen"

    def upgrade(outcome, status):
        check = [
            "sh",
            "-c",
            f"for each in {site.folder}/prefix-*; do $each/gpufleet/venv/bin/top; done >> {seen}; {outcome}",
        ]
        seen.write_text("")
        site.run("upgrade", ["top==2.0"], upgrade_check=check, scheduler="none", status=status)
        return seen.read_text().split()

    assert upgrade('test "$(top)" = 1.0', 1) == [
        "2.0",
        "1.0",
        "1.0",
        "1.0",
    ]  # The canary, and the same after its rollback.
    assert upgrade("true", 0) == ["2.0", "1.0", "2.0", "2.0"]


@pytest.mark.slow
def test_with_the_work_folder_on_another_file_system_files_are_still_shared(controller, host, file_server):
    for name, version in (("base", "1.0"), ("top", "1.0"), ("top", "2.0")):
        add_wheel(file_server, name, version)
    host.run("mkdir -p /root/.cache && mount -t tmpfs -o mode=755 none /root/.cache")
    for version in ("1.0", "2.0"):
        stack = {"gpufleet_pip": ["base", f"top=={version}"], "gpufleet_indexes": {"url": file_server.url}}
        assert controller.run_playbook({"host": host.variables()}, variables=stack).rc == 0

    assert host.run("stat -c %h /usr/local/gpufleet/venv/lib/*/site-packages/base/__init__.py").stdout == "2\n"
