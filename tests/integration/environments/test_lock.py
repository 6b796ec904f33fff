"""`gpufleet lock`, and installing from what it writes."""

import shutil

import pytest
import yaml

from support import package_index, projects, tiny_nccl
from support.command_line import gpufleet
from support.python_site import changes
from support.servers import FileServer
from support.servers.git import make_repository
from support.stacks import problem_ids


def pinned(lock):
    sets = yaml.safe_load(lock.read_text())["python"]
    return {name: each["version"] for its in sets for name, each in its["packages"].items()}


@pytest.mark.tools
def test_a_later_host_gets_the_same_bytes_through_another_mirror(site):
    site.publish("base", "1.0")
    site.publish("top", "1.0", "base")
    site.publish("needed", "1.0")
    project = '[project]\nname = "tiny"\ndependencies = ["needed"]\n'
    files = projects.files(requires="needed")
    commit = make_repository(site.folder / "tiny", {**files, "pyproject.toml": files["pyproject.toml"] + project})
    lock = site.folder / "stack.lock"
    libraries = tiny_nccl.declaration(site.folder, "2.23.4")["gpufleet_libraries"]
    stack = {"wheels": [{"name": "tiny", "git": site.folder / "tiny"}], "libraries": libraries, "lock": lock}
    with FileServer(site.server.folder, auth=("user", "index-secret")) as private:
        site.variables["gpufleet_indexes"] = {"url": private.url.replace("://", "://user:index-secret@") + "/simple"}
        site.run("lock", ["top"], **stack)

    written = yaml.safe_load(lock.read_text())
    assert (pinned(lock), not site.prefix().exists()) == ({"base": "1.0", "needed": "1.0", "top": "1.0"}, True)
    assert [each["pin"] for each in written["sources"]] == [commit]
    assert [(each["name"], each["version"], len(each["files"])) for each in written["components"]] == [
        ("libraries.nccl", "2.23.4", 1)
    ]
    assert not {"index-secret", "127.0.0.1"} & set(lock.read_text().replace(":", " ").replace("/", " ").split())

    for name in ("base", "needed"):
        site.publish(name, "2.0")
    make_repository(site.folder / "tiny", projects.files(answer=7))
    shutil.rmtree(site.controller.store)
    site.variables["gpufleet_indexes"] = {"url": site.index}
    site.run("apply", ["top"], **stack)
    assert site.shell("base; needed; python -c 'import tiny; print(tiny.answer())'").split() == ["1.0", "1.0", "42"]
    assert site.run("plan", ["top"], **stack)["changes"] == []

    site.run("lock", ["top"], "--upgrade", "tiny", "--upgrade", "base", **stack)
    assert [component for component, _ in changes(site.run("apply", ["top"], **stack))] == ["pip", "wheel:tiny"]
    assert site.shell("base; python -c 'import tiny; print(tiny.answer())'").split() == ["2.0", "7"]


@pytest.mark.slow
def test_it_keeps_what_hosts_have_and_refuses_what_does_not_fit(site):
    for name in ("base", "other"):
        site.publish(name, "1.0")
    site.publish("top", "1.0", "base")
    site.run("apply", ["top"])
    site.publish("base", "2.0")
    site.publish("top", "2.0", "base")
    lock = site.controller.folder / "gpufleet.lock"

    site.run("lock", ["top"])
    assert (pinned(lock), site.run("plan", ["top"], lock=lock)["changes"]) == ({"base": "1.0", "top": "1.0"}, [])
    for declared in (["top==2.0"], ["top", "other"]):
        assert problem_ids(site.run("plan", declared, lock=lock, status=1)) == ["lock-outdated"]

    site.run("lock", ["top==2.0"])
    assert pinned(lock) == {"base": "1.0", "top": "2.0"}
    site.run("lock", ["top==2.0"], "--upgrade")
    assert pinned(lock) == {"base": "2.0", "top": "2.0"}

    mirror = package_index.publish(
        site.server, "mirror", site.wheel("top", "2.0", "base", code="# other bytes"), site.wheel("base", "2.0")
    )
    refused = site.run("plan", ["top==2.0"], lock=lock, indexes={"url": mirror}, status=1)
    assert problem_ids(refused) == ["download-corrupt"]


@pytest.mark.slow
def test_a_bundle_holds_the_locks_packages(site):
    site.publish("base", "1.0")
    site.publish("top", "1.0", "base")
    (site.folder / "requirements.txt").write_text("top\n")
    declared, lock = [{"requirements": site.folder / "requirements.txt"}], site.folder / "stack.lock"
    site.run("lock", declared, lock=lock)
    site.publish("base", "2.0")
    gpufleet(
        site.controller, "bundle", "-i", site.inventory(declared, lock=lock), "-o", site.folder / "stack.tar", status=0
    )
    site.server.stop()

    site.run("apply", declared, lock=lock, bundle=site.folder / "stack.tar")

    assert site.versions("top", "base") == ["1.0", "1.0"]
