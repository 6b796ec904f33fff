"""The presets and recipes of Triton, on miniature repositories that really compile."""

import contextlib

import pytest

from support import triton
from support.command_line import gpufleet
from support.package_index import publish
from support.playbooks import Controller
from support.servers.git import make_repository
from support.servers.proxy import ProxyServer
from support.stacks import in_stack, problem_ids

DESCRIBE = "python -c 'import triton; print(triton.describe())'"
BACKEND = "/usr/local/gpufleet/venv/lib/python3.11/site-packages/triton/backends/nvidia"
HEADERS = ["python3-dev"]  # It brings zlib's.
# Several gigabytes that the miniatures do not need.
WITHOUT_TOOLS = {"gpufleet_packages": [], "gpufleet_pip": [], "gpufleet_python": {"version": "3.11"}}


class Site:
    """Mirrors of the package index, and of all that a build of Triton downloads."""

    def __init__(self, origins, index, host, controller, preset):
        self.origins, self.host, self.controller = origins, host, controller
        self.variables = {
            **WITHOUT_TOOLS,
            "gpufleet_preset": preset,
            "gpufleet_mirrors": origins.mirrors,
            "gpufleet_indexes": {"url": index},
            "gpufleet_ignore_problems": ["disk-full"],
        }

    def run(self, **wheel):
        variables = {**self.variables, "gpufleet_wheels": [{"name": "triton", **wheel}]}
        return self.controller.run_playbook({"host": self.host.variables()}, variables=variables)

    def apply(self, **wheel):
        run = self.run(**wheel)
        assert run.rc == 0, run.failure()["msg"]
        return run.stats["host"].changed

    def llvm_builds(self):
        logs = self.host.run("cat /usr/local/gpufleet/logs/*.log").stdout
        return logs.count("Building CXX object CMakeFiles/LLVMX86")


@pytest.fixture
def servers():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def make_site(servers, tmp_path, file_server, controller, make_host):
    def make(series, packages=(), **options):
        origins = servers.enter_context(triton.Origins(tmp_path / "origins", f"{series}.0"))
        index = publish(file_server, "simple", *triton.build_tools())
        return Site(
            origins, index, make_host(packages=[*HEADERS, *packages], **options), controller, f"triton-{series}"
        )

    return make


def test_an_editable_old_triton_with_its_plugin(make_site, servers):
    site, proxy = make_site("3.1"), servers.enter_context(ProxyServer())
    host = site.host
    host.write("/etc/network_turbo", f"export http_proxy={proxy.url} no_proxy=\necho 'proxy is on'\n")
    site.variables["gpufleet_environment_scripts"] = ["/etc/network_turbo"]
    wheel = {"editable": True, "checkout": "/root/triton", "depends": {"triton_shared": {"ref": "main"}}}

    site.apply(**wheel)

    # The venv is active at login, and the plugin's tool needs no hunt.
    assert host.run(f'bash -lc "{DESCRIBE}"').stdout.startswith("original on GNU Ninja Release assertions=ON")
    assert in_stack(host, "triton-shared-opt --help") == "--triton-to-linalg"
    assert host.run("ls /root/triton/third_party/nvidia/backend/bin").stdout.split() == [
        "cuobjdump",
        "nvdisasm",
        "ptxas",
    ]
    through_proxy = " ".join(request.path for request in proxy.requests)
    assert all(part in through_proxy for part in ("llvm-project.git", "/simple/ninja/", "include.zip", "cuda-cupti"))

    host.run("sed -i s/original/edited/ /root/triton/lib/triton.cpp")
    assert site.apply(**wheel)
    assert in_stack(host, DESCRIBE).startswith("edited on")
    assert (site.llvm_builds(), site.origins.fetches("github.com/triton-lang/triton.git")) == (1, 1)
    assert not site.apply(**wheel)


@pytest.mark.slow
def test_a_wheel_of_a_new_triton_and_then_of_its_next_commit(make_site):
    site = make_site("3.8")
    host, depends = site.host, {"llvm": {"cmake_args": ["-DLLVM_ENABLE_RTTI=ON"]}, "triton_shared": True}
    source = (triton.FIXTURES / "triton/lib/triton.cpp").read_text().replace("original", "next")
    commit = make_repository(site.origins.triton, {"lib/triton.cpp": source})

    # The plugin names the commit before that one.
    failure = site.run(depends=depends, ref=commit).failure()
    assert (problem_ids(failure), site.llvm_builds()) == (["refused-by-recipe"], 0)
    assert site.origins.commit in failure["msg"]

    site.apply(depends=depends)
    assert in_stack(host, DESCRIBE) == "original on GNU Ninja Release assertions=ON rtti=ON"

    site.apply(depends={**depends, "triton_shared": {"made_for": ""}}, ref=commit)
    assert (site.llvm_builds(), site.origins.fetches(site.origins.llvm)) == (1, 1)
    host.run("rm -r /root/.cache/gpufleet")
    assert in_stack(host, DESCRIBE).startswith("next on")
    assert in_stack(host, "triton-shared-opt --help") == "--triton-to-linalg"


@pytest.mark.slow
@pytest.mark.parametrize("series", ["3.1", "3.8"])
def test_a_bundle_is_enough_on_a_host_with_no_network(make_site, servers, controller, tmp_path, series):
    site, bundle = make_site(series, isolated=True), tmp_path / "stack.tar"
    hosts = {"host": site.host.variables()}
    stack = {**site.variables, "gpufleet_wheels": [{"name": "triton", "depends": {"triton_shared": False}}]}
    gpufleet(controller, "bundle", "-i", controller.inventory(hosts, stack), "-o", bundle, status=0)
    site.origins.requests.clear()
    (tmp_path / "inside").mkdir()
    inside = servers.enter_context(contextlib.closing(Controller(tmp_path / "inside")))

    gpufleet(inside, "apply", "-i", inside.inventory(hosts, {**stack, "gpufleet_bundle": bundle}), status=0)

    assert site.origins.requests == []
    packed = site.host.run(f"cd {BACKEND} && find bin lib -type f ! -name 'libdevice*'").stdout.split()
    later = ["bin/ptxas-blackwell", "lib/cupti/libcupti.so", "lib/cupti-blackwell/libcupti.so"]
    assert set(packed) == {"bin/cuobjdump", "bin/nvdisasm", "bin/ptxas", *(later if series == "3.8" else ())}


@pytest.mark.slow
def test_llvm_built_with_clang_and_a_download_that_is_left_to_triton(make_site):
    site = make_site("3.8", packages=["clang"])
    depends = {"llvm": {"env": {"CC": "clang", "CXX": "clang++"}}}

    failure = site.run(depends=depends, downloads={"nvdisasm": False}).failure()
    assert problem_ids(failure) == ["network-failure"]
    assert "/cuda_nvdisasm-linux-x86_64-13.1.80-archive.tar.xz" in failure["msg"]

    site.apply(depends=depends)
    assert in_stack(site.host, DESCRIBE).startswith("original on Clang")
    assert site.host.run(". /usr/local/gpufleet/env.sh; command -v triton-shared-opt", check=False).returncode
