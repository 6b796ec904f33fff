"""The real sdist and the real nvcc. PyTorch is a stand-in that compiles one small kernel with the flags it is given."""

import subprocess
import sys

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.report import inspect
from support import cuda
from support.command_line import document
from support.roots import write_files
from support.servers.proxy import ProxyServer

CPP_EXTENSION = """
import os, subprocess
from setuptools import Extension
from setuptools.command.build_ext import build_ext

CUDA_HOME, ROCM_HOME, IS_HIP_EXTENSION = os.environ["CUDA_HOME"], None, False
CppExtension = CUDAExtension = Extension

class BuildExtension(build_ext):
    def build_extension(self, extension):
        flags = [flag for flag in extension.extra_compile_args["nvcc"] if "arch" in flag or flag == "-gencode"]
        numbers = [each.replace(".", "") for each in os.environ["TORCH_CUDA_ARCH_LIST"].replace(";", " ").split()]
        flags = flags or [f"-gencode=arch=compute_{number},code=sm_{number}" for number in numbers]
        with open("kernel.cu", "w") as source:
            source.write("__global__ void twice(float *x) { *x *= 2; }")
        output = self.get_ext_fullpath(extension.name)
        subprocess.check_call(["nvcc", "-shared", "-Xcompiler=-fPIC", *flags, "kernel.cu", "-o", output])
"""
TORCH = {
    "torch/__init__.py": (
        "from types import SimpleNamespace as Space\n"
        "__version__, version, _C = '2.5.1', Space(cuda='12.4', hip=None), Space(_GLIBCXX_USE_CXX11_ABI=False)\n"
    ),
    "torch/utils/cpp_extension.py": CPP_EXTENSION,
    "torch-2.5.1.dist-info/METADATA": "Metadata-Version: 2.1\nName: torch\nVersion: 2.5.1\n",
}


@pytest.mark.slow
@pytest.mark.conda
def test_compiles_for_architectures_that_flash_attn_itself_would_drop(controller, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    write_files(next(tmp_path.glob("venv/lib/*/site-packages")), TORCH)
    with ProxyServer() as proxy:
        built = document(
            controller,
            *("build", "flash-attn", "--python", tmp_path / "venv/bin/python", "--work-dir", tmp_path / "work"),
            *("--cuda-home", cuda.runfile_tree(), "--gpu-targets", "sm_86,sm_90", "--env", f"https_proxy={proxy.url}"),
        )
    report = inspect(built["wheel"])
    assert (built["version"], sorted(set(report["sass"]) - set(report["empty_archs"]))) == ("2.8.3", ["sm_86", "sm_90"])
    assert not proxy.requests
