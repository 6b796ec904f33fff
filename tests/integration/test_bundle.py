"""Bundles, made by the real command and applied to hosts that have no route out."""

import base64
import json
import shutil
import tarfile
from pathlib import Path

import pytest

from support import cuda, projects
from support import package_repositories as repositories
from support.command_line import document, gpufleet
from support.mpi import RANKS, two_ranks
from support.package_index import publish
from support.package_repositories import Tiny
from support.playbooks import REPOSITORY, Controller
from support.roots import write_files
from support.servers import FileServer, GitServer, make_repository
from support.stacks import compiles_a_kernel, in_stack
from support.vendor_index import add_wheel

FORMAT_1 = Path(__file__).parents[1] / "fixtures/bundles/format-1.tar"
TOKEN = "tok3n-of-the-lab"
SITE_PACKAGES = [Tiny("alpha", "1.0-1"), Tiny("alpha", "2.0-1"), Tiny("beta", "1.0-1", depends=("alpha",))]
PROJECT = """
[build-system]
requires = ["builder"]
build-backend = "tiny_backend"
backend-path = ["."]
[project]
dependencies = ["runtime"]
"""
PURE_BACKEND = """
import shutil
def build_wheel(folder, config_settings=None, metadata_directory=None):
    return shutil.copy("pure-1.0-py3-none-any.whl", folder).rpartition("/")[2]
"""


@pytest.fixture
def inside(tmp_path_factory):
    """A second controller, whose store is empty."""
    controller = Controller(tmp_path_factory.mktemp("inside"))
    yield controller
    controller.close()


def problems(outcome):
    return [(problem["id"], problem["message"]) for problem in outcome["hosts"]["host"]["problems"]]


def publish_index(server, folder):
    """`app` needs `old` only on the host's Python, `new` only on the controller's, and `pure` has no wheel."""
    add_wheel(server, "app", "1.0", requires=('old; python_version < "3.10"', 'new; python_version >= "3.10"', "pure"))
    for name in ("old", "builder", "runtime"):
        add_wheel(server, name, "1.0")
    write_files(folder / "pure-1.0", {"pyproject.toml": projects.PYPROJECT, "tiny_backend.py": PURE_BACKEND})
    shutil.move(add_wheel(server, "pure", "1.0"), folder / "pure-1.0")
    (server.folder / "pure/index.html").unlink()
    publish(server, ".", Path(shutil.make_archive(str(folder / "pure-1.0"), "gztar", folder, "pure-1.0")))


def publish_project(git):
    submodule = make_repository(git.folder / "numbers", {"more.h": "#define MORE 8\n"})
    files = projects.files(requires="runtime") | {"pyproject.toml": PROJECT, "before.sh": "python -c 'import builder'"}
    files["answer.c"] = f'#include "numbers/more.h"\n{files["answer.c"]}'
    make_repository(git.folder / "tiny", files, ["v1.0"], {"numbers": (f"{git.url}/numbers", submodule)})


def test_an_isolated_host_converges_from_a_bundle_with_a_source_build(make_host, controller, inside, tmp_path):
    host = make_host(release=11, isolated=True)
    hosts, bundle = {"host": host.variables()}, tmp_path / "stack.tar"
    for name in ("files", "git"):
        (tmp_path / name).mkdir()
    with FileServer(tmp_path / "files") as files, GitServer(tmp_path / "git") as git:
        repositories.apt_repository(files.folder / "apt", SITE_PACKAGES)
        repositories.use_only(host, f"{files.url}/apt/".replace("://", f"://robot:{TOKEN}@"))
        publish_index(files, tmp_path)
        publish_project(git)
        local_sdist = projects.sdist(tmp_path / "local", "second", answer=7)
        stack = {
            "gpufleet_indexes": {"url": files.url.replace("://", f"://robot:{TOKEN}@")},
            "gpufleet_packages": ["beta", "alpha=1.0"],
            "gpufleet_cuda": {
                "method": "redist",
                "version": "12.6.3",
                "src": files.add(cuda.redist(), "redist") + "/redistrib_12.6.3.json",
            },
            "gpufleet_pip": ["app"],
            "gpufleet_wheels": [
                {"name": "tiny", "git": f"{git.url}/tiny", "ref": "v1.0"},
                {"name": "second", "sdist": local_sdist},
            ],
        }
        inventory = controller.inventory(hosts, {**stack, "gpufleet_bundle": bundle})
        listed = document(controller, "plan", "-i", controller.inventory(hosts, stack), "--addresses")["addresses"]
        expected = [files.url, f"{files.url}/apt/", stack["gpufleet_cuda"]["src"], f"{git.url}/tiny"]
        assert sorted(each["address"] for each in listed) == sorted(expected)
        assert files.requests == git.requests == []
        made = document(controller, "bundle", "-i", inventory, "-o", bundle)
        assert (made["bundle"]["sources"], made["warnings"]) == ([f"{git.url}/tiny@v1.0"], [])
    assert TOKEN.encode() not in bundle.read_bytes() + json.dumps(made).encode()
    assert TOKEN not in "".join(path.read_text() for path in controller.store.glob("logs/*"))
    shutil.rmtree(local_sdist.parent)
    assert host.run(f"git ls-remote {git.url}/tiny", check=False).returncode

    def run(command, status, **changes):
        inventory = inside.inventory(hosts, {**stack, "gpufleet_bundle": bundle, **changes})
        return document(inside, command, "-i", inventory, status=status)

    damaged, content = tmp_path / "damaged.tar", bytearray(bundle.read_bytes())
    content[len(content) // 2] ^= 1
    damaged.write_bytes(content)
    assert problems(run("apply", 1, gpufleet_bundle=damaged))[0][0] == "bundle-damaged"
    more = {"gpufleet_packages": ["beta", "gamma"], "gpufleet_pip": ["app", "numpy"]}
    more["gpufleet_wheels"] = [{"name": "tiny", "git": f"{git.url}/tiny", "ref": "v2.0"}]
    lacking = problems(run("apply", 1, **more))
    assert {cause for cause, _ in lacking} == {"bundle-lacks"}
    for name in (": gamma.", ": numpy.", "tiny@v2.0"):
        assert any(name in message for _, message in lacking), lacking
    assert not host.exists("/usr/local/gpufleet")
    assert not host.exists("/usr/share/beta")

    assert run("apply", 0)["hosts"]["host"]["status"] == "changed"
    answers = "import app, old, pure, runtime, second, tiny; print(tiny.answer(), second.answer())"
    assert in_stack(host, f"python -c '{answers}'") == "50 7"
    assert (host.read("/usr/share/alpha/version"), host.read("/usr/share/beta/version")) == ("1.0-1", "1.0-1")
    assert compiles_a_kernel(host)
    assert run("apply", 0)["hosts"]["host"]["status"] == "ok"


@pytest.mark.slow
def test_a_bundle_of_format_1_still_installs(make_host, inside):
    host = make_host(isolated=True)
    stack = {"gpufleet_bundle": FORMAT_1, "gpufleet_packages": ["beta"], "gpufleet_pip": ["app"]}
    run = inside.run_playbook({"host": host.variables()}, variables=stack)
    assert run.rc == 0, run.failure()["msg"]
    assert host.read("/usr/share/alpha/version") == "2.0-1"
    assert in_stack(host, "python -c 'import app; print(app.__version__)'") == "1.0"


def test_no_bundle_is_written_if_something_cannot_be_had(host, controller, file_server, tmp_path):
    repositories.apt_repository(file_server.folder / "apt", SITE_PACKAGES, key="second")
    repositories.use_only(host, f"{file_server.url}/apt/", key="first")
    (tmp_path / "stack.tar").write_text("an earlier bundle")
    inventory = controller.inventory({"host": host.variables()}, {"gpufleet_packages": ["beta"]})
    outcome = document(controller, "bundle", "-i", inventory, "-o", tmp_path / "stack.tar", status=1)
    assert problems(outcome)[0][0] == "repo-key-rotated"
    assert [path.read_text() for path in tmp_path.iterdir()] == ["an earlier bundle"]


def test_a_hosts_apt_password_opens_its_repository_and_is_never_shown(host, controller, tmp_path):
    repositories.apt_repository(tmp_path / "served/apt", SITE_PACKAGES)
    inventory = controller.inventory({"host": host.variables()}, {"gpufleet_packages": ["beta"]})
    with FileServer(tmp_path / "served", auth=("robot", TOKEN)) as server:
        repositories.use_only(host, f"{server.url}/apt/")
        login = f"machine {server.url} login robot password {TOKEN}\n"
        host.write("/etc/apt/auth.conf.d/site.conf", login)
        done = gpufleet(controller, "bundle", "-i", inventory, "-o", tmp_path / "stack.tar", "-vvvv", status=0)
    shown, bundle = done.stdout + done.stderr, (tmp_path / "stack.tar").read_bytes().decode("latin-1")
    assert "SSH: EXEC" in shown
    assert "beta_1.0-1" in bundle
    for form in (TOKEN, base64.b64encode(login.encode()).decode()):
        assert form not in shown + bundle


def test_dnf_fetches_for_another_host_and_installs_from_the_folder(make_host, file_server):
    """The tests' controller has no dnf, so both halves run on a host that has."""
    host = make_host(packages=repositories.DNF_HOST_PACKAGES, binds={REPOSITORY / "plugins": "/mnt"})
    repositories.dnf_repository(file_server.folder / "dnf", SITE_PACKAGES, repositories.as_rhel(host))
    repositories.use_only(host, f"{file_server.url}/dnf/")
    start = """
import sys; sys.path.insert(0, "/mnt")
from pathlib import Path
from module_utils._operations.bundle import configuration
from module_utils._runtime.session import Session
from module_utils._tools.packages.fetching import fetcher
from module_utils._tools.packages.host import package_manager
from module_utils._facts.package_query import Package
wanted = [Package("beta"), Package("alpha", "1.0")]
"""
    fetch = """
session, system = Session("test", {}, {}), {"package_manager": "dnf", "version": "9.4", "arch": "x86_64"}
manager = fetcher(session, Path("/scratch"), system, configuration(package_manager(session)))
manager.fetch(wanted, False)
manager.index()
"""
    host.run("python3 -B -", input=start + fetch)
    assert not host.exists("/usr/share/beta")
    file_server.requests.clear()
    install = 'package_manager(Session("test", {}, {"bundled": {"system": "/scratch/packages"}})).install(wanted)'
    host.run("python3 -B -", input=start + install)
    assert (host.read("/usr/share/alpha/version"), file_server.requests) == ("1.0-1", [])


@pytest.mark.slow
def test_tools_from_debian_conda_and_pip_come_from_a_bundle(make_host, controller, inside, tmp_path):
    host = make_host(isolated=True)
    stack = {"gpufleet_tools": {"ninja": "any", "ccache": "any", "git-lfs": {"method": "conda"}}}
    hosts, bundle = {"host": host.variables()}, tmp_path / "stack.tar"
    gpufleet(controller, "bundle", "-i", controller.inventory(hosts, stack), "-o", bundle, status=0)
    gpufleet(inside, "apply", "-i", inside.inventory(hosts, {**stack, "gpufleet_bundle": bundle}), status=0)
    assert "git-lfs/3.7.1" in in_stack(host, "ninja --version && ccache --version && git lfs version")


@pytest.mark.slow
def test_real_packages_conda_and_mpi_come_from_a_bundle(make_host, controller, inside, tmp_path):
    host = make_host(isolated=True)
    host.write("/ranks.py", RANKS)
    stack = {
        "gpufleet_python": {"version": "3.10"},
        "gpufleet_mpi": {},
        "gpufleet_pip": ["polygraphy==0.49.9"],
        "gpufleet_prefix": "/opt",
    }
    hosts, bundle = {"host": host.variables()}, tmp_path / "stack.tar"
    gpufleet(controller, "bundle", "-i", controller.inventory(hosts, stack), "-o", bundle, status=0)
    with tarfile.open(bundle) as tar:
        assert {each["kind"] for each in json.load(tar.extractfile("manifest.json"))["supplies"]} == {
            "system",
            "conda",
            "pip",
        }

    gpufleet(inside, "apply", "-i", inside.inventory(hosts, {**stack, "gpufleet_bundle": bundle}), status=0)
    assert two_ranks(host, "/opt") == ["0/2", "1/2"]
    assert in_stack(host, "python -V", "/opt").startswith("Python 3.10.")
