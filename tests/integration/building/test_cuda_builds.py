"""Wheels with real kernels, from nvcc 12.6, through the real ccache."""

import os
import re
import threading
import zipfile
from pathlib import Path
from wsgiref.simple_server import make_server

import pypiserver
import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.report import inspect
from support import cuda, projects
from support.commands import execute
from support.playbooks import REPOSITORY
from support.stacks import problem_ids

pytestmark = pytest.mark.conda

EXAMPLE = REPOSITORY / "examples/gpu_saxpy"
THIRD_PARTY = {
    "name": "pybind11-cuda-pypi",
    "sdist": "pybind11-cuda-pypi==0.4",
    "checksum": "sha256:c0e28a71638cc749cbbc26ec2de08a7f4c0042cafdb3a444bad78ed98842ae87",
}


@pytest.fixture
def build(build, tmp_path):
    (tmp_path / "tools.sh").write_text(f"export PATH={projects.build_tools()}:$PATH\n")
    build.defaults |= {"cuda_home": cuda.runfile_tree(), "environment_scripts": [tmp_path / "tools.sh"]}
    return build


@pytest.fixture
def private_index(tmp_path):
    """A real pypiserver that wants a password for uploads."""
    (tmp_path / "index").mkdir()
    app = pypiserver.app(
        roots=[tmp_path / "index"], auther=lambda *pair: pair == ("ci", "right-password"), disable_fallback=True
    )
    with make_server("127.0.0.1", 0, app) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def kernels(result):
    assert not result["failed"], result["msg"]
    report = inspect(result["wheel"])
    return [arch for arch in report["sass"] if arch not in report["empty_archs"]]


def cache_outcomes(log, suffix):
    """What ccache did with each file of that kind, from its log of statistics."""
    entries = re.findall(rf"# \S*{re.escape(suffix)}\n((?:\w+\n)+)", log.read_text())
    return ["hit" if "cache_hit" in entry else "miss" for entry in entries]


@pytest.mark.slow
def test_ccache_hits_across_build_trees_and_never_across_architectures(build, journal, tmp_path):
    """The project calls nvcc with no architecture, which is the case that ccache by itself gets wrong."""
    source, log = projects.write(tmp_path / "source", {"kernel.cu": projects.KERNEL}), tmp_path / "ccache.log"
    build.defaults |= {"path": source, "install": False, "secret_env": {"CCACHE_STATSLOG": str(log)}}

    *built, ignored = build.all(
        {"gpu_targets": ["8.0"]},
        {"gpu_targets": ["8.0"], "env": journal.env | {"ANOTHER": "tree"}},
        {"gpu_targets": ["sm_90"]},
        {"gpu_targets": ["sm_90"], "env": journal.env | {"NVCC_APPEND_FLAGS": "-arch=sm_75"}},
    )

    assert [kernels(each) for each in built] == [["sm_80"], ["sm_80"], ["sm_90"]]
    assert cache_outcomes(log, "kernel.cu") == ["miss", "hit", "miss", "miss"]
    assert problem_ids(ignored) == ["no-kernel-image"]


@pytest.mark.slow
def test_the_example_builds_with_cuda_12_and_says_that_its_kernel_was_not_run(build, controller, tmp_path):
    log = tmp_path / "ccache.log"
    options = {"name": "gpu-saxpy", "path": EXAMPLE, "recipe": EXAMPLE / "recipe.yml", "label": "auto"}
    result = build(**options, gpu_targets=["sm_70", "sm_90"], secret_env={"CCACHE_STATSLOG": str(log)})

    assert (kernels(result), result["version"]) == (["sm_70", "sm_90"], "1.0.0+cu126")
    assert cache_outcomes(log, "saxpy.cu") == ["miss"]
    checks = controller.run_module(build.host, "stack_verify", {})["checks"]
    statuses = {check["name"]: check["status"] for check in checks if check["component"] == "wheel:gpu-saxpy"}
    has_gpu = os.path.exists("/dev/nvidiactl")
    assert statuses == {"files": "passed", "import": "passed", "run": "passed" if has_gpu else "skipped"}


def test_a_third_party_package_is_published_and_plain_pip_installs_it(build, private_index, tmp_path):
    build.defaults |= {**THIRD_PARTY, "gpu_targets": ["sm_80"], "label": "auto", "install": False}

    refused, published, again = build.all(
        {"publish": f"http://ci:wrong-password@{private_index}/"},
        {"publish": f"http://ci:right-password@{private_index}/"},
        {"publish": f"http://ci:right-password@{private_index}/"},
    )

    assert (problem_ids(refused), "wrong-password" in str(refused)) == (["upload-failed"], False)
    assert (kernels(published), published["built"], again["changed"]) == (["sm_80"], False, False)
    user = projects.light_python(tmp_path / "user")
    index = ["--index-url", f"http://{private_index}/simple/", "--no-deps"]
    execute(user, "-m", "pip", "--isolated", "install", *index, "pybind11-cuda-pypi==0.4+cu126")
    assert "multiply_with_scalar" in execute(user, "-c", "import gpu_library; print(dir(gpu_library))")


@pytest.mark.slow
def test_repair_bundles_what_the_wheel_links_to(build, python, journal, tmp_path):
    libraries = tmp_path / "libraries"
    libraries.mkdir()
    (libraries / "outside.c").write_text("int outside(void) { return 5; }\n")
    execute("cc", "-shared", "-fPIC", "-Wl,-soname,liboutside.so", "outside.c", "-o", "liboutside.so", cwd=libraries)
    source = projects.write(
        tmp_path / "source", {"answer.c": "int outside(void);\nint answer(void) { return outside(); }"}
    )
    env = {"CFLAGS": f"-Wl,--no-as-needed -L{libraries} -loutside", "LD_LIBRARY_PATH": str(libraries)}

    result = build(path=source, repair=True, env=env, label="auto")

    assert "manylinux" in Path(result["wheel"]).name, result["msg"]
    assert any("liboutside" in name for name in zipfile.ZipFile(result["wheel"]).namelist())
    assert projects.answer_of(python) == 5
