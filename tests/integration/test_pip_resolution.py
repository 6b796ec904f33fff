"""What a plan learns from the real uv, on indexes of tiny wheels."""

import json

import pytest

from support import projects
from support.command_line import document
from support.commands import execute
from support.package_index import publish
from support.playbooks import PROGRAMS
from support.servers import FileServer
from support.stacks import problem_ids
from support.vendor_index import add_wheel


@pytest.fixture
def python(tmp_path):
    return projects.light_python(tmp_path / "environment")


@pytest.fixture
def pip(controller, local_host, file_server, python):
    def run(*packages, check=True, **options):
        options = {"packages": list(packages), "python": python, "indexes": {"url": file_server.url}, **options}
        return controller.run_module(local_host, "pip_packages", options, check)

    return run


def test_alike_hosts_resolve_once_and_converged_ones_not_at_all(controller, local_host, file_server, python, tmp_path):
    files = [add_wheel(file_server, "top", "1.0", requires=("base",)), add_wheel(file_server, "base", "1.0")]
    hosts = {name: {**local_host, "gpufleet_prefix": tmp_path / name} for name in ("one", "two")}
    stack = {"gpufleet_pip": [{"name": "top", "python": python}], "gpufleet_indexes": {"url": file_server.url}}
    inventory = controller.inventory(hosts, stack)

    planned = document(controller, "plan", "-i", inventory)["hosts"]
    assert [host["changes"][0]["download_bytes"] for host in planned.values()] == [
        sum(x.stat().st_size for x in files)
    ] * 2
    assert [request.path for request in file_server.requests].count("/top/") == 2  # For uv, and for the file's hash.

    document(controller, "apply", "-i", inventory, "--limit", "one")
    file_server.requests.clear()
    assert document(controller, "plan", "-i", inventory, "--limit", "one")["hosts"]["one"]["changes"] == []
    assert file_server.requests == []


def test_a_missing_release_and_a_conflict_are_problems_by_pips_own_settings(pip, python, file_server, tmp_path):
    add_wheel(file_server, "top", "1.0", requires=("base>=2",))
    (tmp_path / "links").mkdir()
    add_wheel(file_server, "base", "2.0").rename(tmp_path / "links/base-2.0-py3-none-any.whl")
    add_wheel(file_server, "base", "1.0")
    (tmp_path / "limits.txt").write_text("# the site's\nbase<2  # for now\n")
    links = {"PIP_FIND_LINKS": str(tmp_path / "links")}

    assert problem_ids(pip("top==1.1")) == ["package-unavailable"]
    assert not pip("top", env=links)["failed"]
    assert problem_ids(pip("top", "base==1.0", env=links)) == ["pip-conflict"]
    (python.parents[1] / "pip.conf").write_text(f"[install]\nconstraint = {tmp_path}/limits.txt\n")
    assert problem_ids(pip("top", env=links)) == ["pip-conflict"]


def test_what_pip_would_accept_is_no_problem(pip, python, file_server, tmp_path):
    """A vendor's build that no index has, a preview that a dependency names, and a package with only an sdist."""
    (tmp_path / "vendor").mkdir()
    with FileServer(tmp_path / "vendor") as vendor:
        execute(python, "-m", "pip", "install", "--no-index", add_wheel(vendor, "engine", "2.1+das"))
    add_wheel(file_server, "preview", "1.0rc1")
    add_wheel(file_server, "top", "1.0", requires=("engine==2.1", "preview>=1.0rc1", "tiny"))
    (tmp_path / "sdist").mkdir()
    publish(file_server, ".", projects.sdist(tmp_path / "sdist"))
    assert not pip("top")["failed"]


def test_what_an_earlier_entry_brings_from_an_address_is_not_missed(
    controller, local_host, file_server, python, tmp_path
):
    add_wheel(file_server, "top", "1.0", requires=("tiny",))
    entries = [
        {"name": name, "python": python} for name in (f"tiny @ {projects.write(tmp_path / 'tiny').as_uri()}", "top")
    ]
    stack = {"gpufleet_pip": entries, "gpufleet_indexes": {"url": file_server.url}}
    planned = document(controller, "plan", "-i", controller.inventory({"a": local_host}, stack))["hosts"]["a"]
    assert (planned["problems"], "tiny is left to pip" in planned["warnings"][-1]) == ([], True)


def test_a_later_entry_keeps_to_the_versions_of_an_earlier_one(controller, local_host, file_server, python):
    for version in ("1.0", "2.0"):
        add_wheel(file_server, "base", version)
        add_wheel(file_server, "top", version, requires=(f"base=={version}",))

    def inventory(*names):
        stack = {"gpufleet_pip": [{"name": name, "python": python} for name in names]}
        return controller.inventory({"a": local_host}, {**stack, "gpufleet_indexes": {"url": file_server.url}})

    refused = document(controller, "plan", "-i", inventory("base==1.0", "top==2.0"), status=1)["hosts"]["a"]
    document(controller, "apply", "-i", inventory("base==1.0", "top"))

    assert [(each["id"], "base==1.0" in each["remedy"]) for each in refused["problems"]] == [("pip-conflict", True)]
    assert execute(python, "-c", "import base, top; print(base.__version__, top.__version__)").split() == ["1.0", "1.0"]


def test_where_only_the_host_reaches_the_index_the_plan_says_so_and_apply_works(controller, host, file_server):
    wheel = add_wheel(file_server, "inside", "1.0")
    host.write(f"/srv/only-on-the-host/{wheel.name}", wheel.read_bytes())
    host.write("/root/.config/pip/pip.conf", "[global]\nno-index = true\nfind-links = /srv/only-on-the-host\n")
    host.run(projects.LIGHT_PYTHON)
    inventory = controller.inventory(
        {"a": host.variables()}, {"gpufleet_pip": [{"name": "inside", "python": projects.PYTHON}]}
    )

    [warning] = document(controller, "plan", "-i", inventory)["hosts"]["a"]["warnings"]
    document(controller, "apply", "-i", inventory)

    assert "not checked: only the host can read /srv/only-on-the-host" in warning
    host.run(f"{projects.PYTHON} -c 'import inside'")


def test_an_index_that_fails_the_controller_is_a_warning(controller, local_host, file_server, python):
    add_wheel(file_server, "top", "1.0")
    file_server.fault("top/", status=503)
    stack = {"gpufleet_pip": [{"name": "top", "python": python}], "gpufleet_indexes": {"url": file_server.url}}
    planned = document(controller, "plan", "-i", controller.inventory({"a": local_host}, stack))["hosts"]["a"]
    assert (planned["problems"], "are not checked" in planned["warnings"][0]) == ([], True)


def test_a_bare_collection_fetches_uv(controller, local_host, file_server, python, tmp_path):
    """Its controller has Ansible, and nothing else of the package's dependencies."""
    bare = projects.light_python(tmp_path / "bare")
    [site], [ours] = tmp_path.glob("bare/lib/*/site-packages"), PROGRAMS.parent.glob("lib/*/site-packages")
    for entry in ours.iterdir():
        if not entry.name.startswith("uv") and entry.suffix != ".pth":
            (site / entry.name).symlink_to(entry)
    add_wheel(file_server, "top", "1.0")
    arguments = json.dumps({"packages": ["top==2"], "python": str(python), "index_url": file_server.url})
    inventory = controller.inventory({"a": local_host})
    command = f'"$0" -m ansible adhoc a -i {inventory} --check -m gpufleet.stack.pip_packages -a "$1" || true'

    output = execute("sh", "-c", command, bare, arguments, env=controller.environment)

    assert "package-unavailable" in output
    assert len(list(controller.store.glob("tools/uv-*/bin/uv"))) == 1
