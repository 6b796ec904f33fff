"""`as_of` and `requirement_files`, by the real command."""

import datetime
import shutil

import pytest
import yaml

from support import package_index, projects
from support.command_line import gpufleet
from support.roots import write_files

DAY, AFTER = "2024-07-17", "2025-01-01"
VENDOR = "https://vendor.invalid"
# As a project's own script does. It has no index, so all has to be there.
SCRIPT = """
PIP_NO_INDEX=1 PIP_FIND_LINKS= pip install -r requirements-dev.txt
python -c 'import base, builder, engine; print("used =", (base.version, builder.version))' >> tiny/__init__.py
"""
USED = "python -c 'import tiny; print(*tiny.used)'"


def old_and_new(site, *names):
    for name in names:
        site.publish(name, "1.0", day=DAY)
        site.publish(name, "2.0", day=AFTER)


@pytest.fixture
def old_project(site):
    """The variables of a stack that builds it."""
    old_and_new(site, "base", "builder", "needed")
    package_index.publish(site.server, "vendor", site.wheel("engine", "1.0", "base"))
    files = {
        "requirements.txt": f"--extra-index-url {VENDOR}\nengine\n",
        "requirements-dev.txt": "-r requirements.txt\nbuilder\n",
        "before.sh": SCRIPT,
        "pyproject.toml": f'{projects.PYPROJECT}[project]\nname = "tiny"\ndependencies = ["needed"]\n',
    }
    write_files(site.folder, {"old.yml": f"as_of: {DAY}\nrequirement_files: [requirements-dev.txt, missing.txt]\n"})
    source = projects.write(site.folder / "tiny", files, requires="needed")
    return {
        "wheels": [{"name": "tiny", "path": source, "recipe": site.folder / "old.yml"}],
        "mirrors": {f"{VENDOR}/": [f"{site.server.url}/vendor/"]},
    }


def test_an_old_project_is_built_and_runs_with_the_releases_of_its_day(site, old_project):
    site.run("apply", **old_project, download="controller")

    assert (site.shell(USED), site.versions("needed", "builder")) == ("1.0 1.0", ["1.0", "-"])
    assert list(site.controller.store.glob("downloads/*/engine-1.0-*.whl"))


def test_a_bundle_is_enough_and_keeps_each_date(site, old_project):
    bundle = site.folder / "stack.tar"
    site.run("bundle", ["builder"], "-o", bundle, **old_project)
    shutil.rmtree(site.controller.store)
    site.server.requests.clear()

    site.run("apply", ["builder"], **old_project, bundle=bundle)

    assert (site.shell(USED), site.versions("needed", "builder")) == ("1.0 1.0", ["1.0", "2.0"])
    assert site.server.requests == []


@pytest.mark.slow
def test_an_unquoted_date_in_an_inventory_reaches_a_lock_a_saved_plan_and_an_sdists_build(site):
    old_and_new(site, "base", "builder")
    site.publish("top", "1.0", "base", "tiny", day=DAY)
    script = """python -c 'import builder; print("used =", [builder.version])' >> tiny/__init__.py"""
    more = {"pyproject.toml": projects.PYPROJECT.replace("[]", '["builder"]'), "before.sh": script}
    package_index.publish(site.server, "simple", projects.sdist(site.folder, more=more), day=DAY)
    hosts = yaml.safe_load(site.inventory([]).read_text())
    hosts["all"]["vars"]["gpufleet_pip"] = [{"name": "top", "as_of": datetime.date.fromisoformat(DAY)}]
    inventory = site.folder / "dated.yml"
    inventory.write_text(yaml.safe_dump(hosts))

    gpufleet(site.controller, "lock", "-i", inventory, "-o", site.folder / "stack.lock", status=0)
    gpufleet(site.controller, "plan", "-i", inventory, "--out", "plan.json", status=0)
    gpufleet(site.controller, "apply", "--plan", "plan.json", status=0)

    [locked] = yaml.safe_load((site.folder / "stack.lock").read_text())["python"]
    assert (locked["packages"]["base"]["version"], site.versions("base"), site.shell(USED)) == ("1.0", ["1.0"], "1.0")


@pytest.mark.slow
def test_a_builder_keeps_to_the_date(site, old_project):
    site.names = ["a", "b"]
    inventory = site.inventory(None, **old_project)
    declared = yaml.safe_load(inventory.read_text())
    declared["all"]["children"] = {"gpufleet_builders": {"hosts": {"b": None}}}
    inventory.write_text(yaml.safe_dump(declared))

    gpufleet(site.controller, "apply", "-i", inventory, status=0)

    assert site.shell(USED) == "1.0 1.0"
    assert not (site.folder / "work-a/build-venvs").exists()


@pytest.mark.slow
@pytest.mark.parametrize("means", ["lock", "bundle"])
def test_a_presets_date_and_constraints_reach_a_lock_and_a_bundle(site, means):
    old_and_new(site, "base", "limited")
    site.publish("limited", "1.5", day=DAY)
    site.publish("top", "1.0", "base", "limited", day=DAY)
    preset = {
        "description": "Old.",
        "as_of": DAY,
        "constraints": [{"name": "top", "version": "1.0", "needs": ["limited<1.5"]}],
        "variables": {"gpufleet_pip": ["top==1.0"]},
    }
    write_files(site.folder, {"catalog/presets/old.yml": yaml.safe_dump(preset)})
    stack, file = {"catalog": [site.folder / "catalog"], "preset": "old"}, site.folder / "made.tar"

    site.run(means, None, "-o", file, **stack)
    site.run("apply", **stack, **{means: file})

    assert site.versions("base", "limited") == ["1.0", "1.0"]


@pytest.mark.slow
def test_a_date_that_is_added_later_changes_no_host_and_goes_before_what_peers_have(site):
    old_and_new(site, "base")
    site.names = ["a", "b"]
    site.run("apply", ["base"], "--limit", "a")

    assert site.run("apply", [{"name": "base", "as_of": DAY}])["changes"] == []
    assert [site.versions("base", host=name) for name in site.names] == [["2.0"], ["1.0"]]


@pytest.mark.slow
def test_where_the_hosts_pip_takes_over_it_installs_all_the_same_and_says_so(site):
    site.publish("base", "1.0")

    host = site.run("apply", [{"name": "base", "as_of": DAY, "env": {"PIP_NO_BINARY": "other"}}])

    assert (site.versions("base"), f"as_of {DAY} does not hold" in str(host["warnings"])) == (["1.0"], True)
