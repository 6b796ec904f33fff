"""Projects that leave out their kernels, or download a wheel, without a word."""

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.report import inspect
from support import cuda, projects
from support.roots import write_files
from support.stacks import problem_ids
from support.vendor_index import add_wheel

KERNELS = """
import os, subprocess
from setuptools import setup
if os.environ.get("SWITCH") == "1":
    archs = [f"-gencode=arch=compute_{number},code=sm_{number}" for number in (70, 80, 90)]
    nvcc = os.environ["CUDA_HOME"] + "/bin/nvcc"
    subprocess.check_call([nvcc, *archs, "-shared", "-Xcompiler=-fPIC", "k.cu", "-o", "tiny/k.so"])
setup(name="tiny", version="1.0", packages=["tiny"], package_data={"tiny": ["*.so"]})
"""
DOWNLOADING = """
import os, urllib.error, urllib.request
from setuptools.build_meta import *
from setuptools import build_meta

def build_wheel(folder, *arguments):
    name = os.path.basename(os.environ["ADDRESS"])
    try:
        if os.getenv("TINY_FORCE_BUILD", "FALSE") != "TRUE":
            urllib.request.urlretrieve(os.environ["ADDRESS"], os.path.join(folder, name))
            return name
    except urllib.error.HTTPError:
        if os.getenv("STUB"):
            raise
    return build_meta.build_wheel(folder, *arguments)
"""
PYPROJECT = """
[build-system]
requires = ["setuptools"]
build-backend = "backend"
backend-path = ["."]
[project]
name = "tiny"
version = "1.0"
[tool.setuptools]
packages = ["tiny"]
"""


@pytest.fixture
def build(build):
    build.defaults |= {"install": False, "env": {}}
    return build


@pytest.mark.conda
def test_kernels_are_compiled_for_the_targets_or_their_lack_is_told(build, controller, tmp_path):
    for switch in ("FORCE_CUDA", "OWN"):
        files = {"setup.py": KERNELS.replace("SWITCH", switch), "k.cu": projects.KERNEL, "tiny/__init__.py": ""}
        write_files(tmp_path / switch, files)
    build.defaults |= {"cuda_home": cuda.runfile_tree(), "path": tmp_path / "FORCE_CUDA", "gpu_targets": ["9.0+PTX"]}

    run = build.start(
        {},
        {"narrow_targets": False, "gpu_targets": ["sm_80"]},
        {"path": tmp_path / "OWN"},
        {"path": tmp_path / "OWN", "gpu_targets": []},
    ).wait()

    narrow, wide, refused, told = (task.result for task in run.results())
    assert (inspect(narrow["wheel"])["sass"], inspect(narrow["wheel"])["ptx"]) == (["sm_90"], ["compute_90"])
    assert inspect(wide["wheel"])["sass"] == ["sm_70", "sm_80", "sm_90"]
    assert problem_ids(refused) == ["no-device-code"]
    assert told["built"]
    assert "holds no GPU code, though its source has k.cu" in " ".join(run.output.split())


def test_a_prebuilt_wheel_is_taken_only_when_asked_for(build, file_server, tmp_path):
    wheel = add_wheel(file_server, "tiny", "1.0")
    env = {"ADDRESS": f"{file_server.url}/tiny/{wheel.name}"}
    for folder, switch in (("known", "TINY_FORCE_BUILD"), ("unknown", "COMPILE")):
        files = {"backend.py": DOWNLOADING.replace("TINY_FORCE_BUILD", switch), "pyproject.toml": PYPROJECT}
        write_files(tmp_path / folder, {**files, "tiny/__init__.py": ""})

    switched, kept_out, stub = build.all(
        {"path": tmp_path / "known", "env": {**env, "STUB": "1"}},
        {"path": tmp_path / "unknown", "env": env},
        {"path": tmp_path / "unknown", "env": {**env, "STUB": "1"}},
    )
    assert (switched["failed"], kept_out["failed"], problem_ids(stub)) == (False, False, ["prebuilt-wheel"])
    assert file_server.requests == []

    assert not build(path=tmp_path / "known", env=env, allow_prebuilt=True)["failed"]
    assert file_server.count(wheel.name) == 1
