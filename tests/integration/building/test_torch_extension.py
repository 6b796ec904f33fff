"""A tiny extension with the habits of real ones, against the real PyTorch and the toolkit that `auto` picks."""

import json
from pathlib import Path

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.report import inspect
from support import cuda, pytorch
from support.commands import execute
from support.roots import write_files
from support.stacks import problem_ids

PROJECT = {
    "setup.py": """
import os
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

nvcc = ["-std=c++17", *(f"-gencode=arch=compute_{number},code=sm_{number}" for number in (75, 80, 90, 100, 120))]
flags = {"cxx": ["-std=c++17", "-O0", "-g0"], "nvcc": nvcc}
extension = CUDAExtension("tinyop", ["kernel.cu", "module.cpp"], libraries=["cublas", "cuda"], extra_compile_args=flags)
modules = [extension] if os.getenv("FORCE_CUDA") == "1" else []
setup(name="tinyop", version="1.0", ext_modules=modules, cmdclass={"build_ext": BuildExtension})
""",
    "kernel.cu": """
#include <c10/macros/Macros.h>
static_assert(__cplusplus >= 202002L);
__global__ void twice(float *x) { x[threadIdx.x] *= 2; }
void launch(float *x) { twice<<<1, 8>>>(x); }
""",
    "module.cpp": """
#include <Python.h>
#include <ATen/cuda/CUDAContextLight.h>
#include <ATen/ops/ones.h>
#include <ATen/core/Tensor.h>
static_assert(__cplusplus >= 202002L);
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "tinyop"};
PyMODINIT_FUNC PyInit_tinyop() {
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddIntConstant(module, "count", at::ones({3}).numel());
    PyModule_AddStringConstant(module, "status", cublasGetStatusName(CUBLAS_STATUS_SUCCESS));
    return module;
}
""",
}


@pytest.mark.torch
def test_the_toolkit_follows_torch_and_only_the_target_is_compiled(controller, local_host, tmp_path):
    python = pytorch.python_with_torch(tmp_path / "venv")
    write_files(tmp_path / "source", PROJECT)
    wheel = {"name": "tinyop", "path": tmp_path / "source", "python": python, "gpu_targets": ["sm_86"]}
    stack = {"gpufleet_cuda": {"method": "pip", "version": "auto"}, "gpufleet_wheels": [wheel]}

    refused = controller.run_module(local_host, "build_wheel", {**wheel, "cuda_home": cuda.runfile_tree()}, check=True)
    run = controller.run_playbook({"host": local_host}, variables=stack)

    assert problem_ids(refused) == ["cuda-torch-mismatch"]
    assert not run.stats["host"].failed, run.output
    prefix = Path(local_host["gpufleet_prefix"])
    assert (prefix / "cuda").samefile(prefix / "cuda-13.0.3")
    assert not list(prefix.glob("cuda/lib/libcublas*"))
    [built] = prefix.glob("gpufleet/wheelhouse/*/tinyop-*.whl")
    assert (inspect(built)["sass"], inspect(built)["ptx"]) == (["sm_86"], [])
    seen = execute(python, "-c", "import json, torch, tinyop; print(json.dumps([tinyop.count, tinyop.status]))")
    assert json.loads(seen) == [3, "CUBLAS_STATUS_SUCCESS"]
