import re
import shutil
from pathlib import Path

import pytest

from support import cuda
from support.commands import execute
from support.stacks import KERNEL, actions

PROJECT = """
cmake_minimum_required(VERSION 3.18)
project(consumer CXX)
find_package(CUDAToolkit REQUIRED)
message(STATUS "toolkit: ${CUDAToolkit_BIN_DIR} ${CUDAToolkit_VERSION}")
add_executable(consumer main.cpp)
target_link_libraries(consumer CUDA::cudart)
"""
PROGRAM = """
#include <cstdio>
#include <cuda_runtime.h>
int main() { std::printf("runtime: %s\\n", cudaGetErrorName(cudaSuccess)); }
"""


@pytest.mark.parametrize(
    "method",
    [
        pytest.param("pip", marks=pytest.mark.covers("cuda_toolkit")),
        *(pytest.param(method, marks=pytest.mark.conda) for method in ("redist", "conda", "existing")),
    ],
)
def test_every_method_gives_one_layout_that_cmake_accepts(method, local_host, controller, file_server, tmp_path):
    options = {
        "redist": lambda: {"version": "12.6.3", "src": file_server.add(cuda.redist(), "r") + "/redistrib_12.6.3.json"},
        "pip": lambda: {"version": "auto"},
        "conda": lambda: {"version": "12.6.3"},
        "existing": lambda: {"cuda_home": str(cuda.runfile_tree())},
    }[method]()
    prefix = tmp_path / "prefix"
    options |= {"method": method, "prefix": prefix, "work_dir": tmp_path / "work"}
    cmake = [] if shutil.which("cmake") else [("build_tool", {"name": "cmake", "method": "pip"})]

    first, second, *_ = controller.run_steps(local_host, *[("cuda_toolkit", options)] * 2, *cmake)

    assert actions(first) == ["install"]
    assert not second["changed"]
    for part in ("bin/nvcc", "include/cuda_runtime.h", "lib64/libcudart.so", "nvvm/bin/cicc"):
        assert Path(first["path"], part).is_file()
    for name, text in {"CMakeLists.txt": PROJECT, "main.cpp": PROGRAM, "kernel.cu": KERNEL}.items():
        (tmp_path / name).write_text(text)
    steps = ". prefix/gpufleet/env.sh; cmake -B build; cmake --build build; build/consumer; nvcc -c kernel.cu"
    output = execute("sh", "-ec", steps, cwd=tmp_path)
    assert re.search(f"toolkit: {prefix}/.*bin {first['version'][:4]}", output)
    assert "runtime: cudaSuccess" in output

    assert actions(controller.run_module(local_host, "cuda_toolkit", {**options, "state": "absent"})) == ["remove"]
    assert method != "existing" or (cuda.runfile_tree() / "bin/nvcc").is_file()
