"""The flags that a compiler gets in place of a project's, and what the real nvcc makes of them."""

import os
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpufleet.stack.plugins.module_utils._base import gpu_targets
from ansible_collections.gpufleet.stack.plugins.module_utils._build import stand_ins
from ansible_collections.gpufleet.stack.plugins.module_utils._build.compiler_front import narrowed, raised
from ansible_collections.gpufleet.stack.plugins.module_utils._facts.platforms.languages import CUDA
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.report import inspect
from support import cuda
from support.commands import execute
from support.roots import write_files

KNOWN = [75, 80, 86, 87, 89, 90, 100, 103, 120]
HEADERS = "-I/env/torch/include"


def gencode(*archs):
    return [word for arch in archs for word in ("-gencode", f"arch=compute_{arch},code=sm_{arch}")]


def compiled(words, targets, variables=""):
    """As `VIRTUAL>CODE`."""
    result = " ".join(narrowed(["nvcc", *words, "-c", "a.cu"], gpu_targets.parse([targets]), KNOWN, variables))
    return " ".join(f"{virtual}>{code}" for virtual, code in re.findall(r"arch=compute_(\w+),code=(\w+)", result))


@pytest.mark.parametrize(
    ("words", "targets", "expected"),
    [
        (gencode(75, 80, 90, 100, 120), "90", "90>sm_90"),
        (gencode(75, 80, 87, 90), "86 89", "80>sm_86 80>sm_89"),
        (gencode(60, 70), "90", "90>sm_90"),
        (gencode(80, 90), "9.0+PTX", "90>sm_90 90>compute_90"),
        (gencode(80, 90), "8.6+PTX", "86>sm_86 86>compute_86"),
        (gencode(80, 90), "90a", "90a>sm_90a"),
        (gencode("90a"), "80 90", "90a>sm_90a"),
        (gencode("90a"), "80", "90a>sm_90a"),
        (gencode("90a"), "100", "90a>sm_90a"),
        (gencode(80, "90a", "100f"), "90 103", "90a>sm_90a 100f>sm_100f"),
        (gencode(80, 90), "75 80", "80>sm_80"),
        (["--generate-code=arch=compute_80,code=[compute_80,sm_80]"], "80", "80>sm_80"),
        (["-arch", "sm_80"], "90", "80>sm_90"),
        (["--gpu-architecture=compute_80", "--gpu-code=sm_80,sm_86"], "80", "80>sm_80"),
        (["-arch=native"], "86", "86>sm_86"),
        (["-arch=all-major"], "86", "86>sm_86"),
        ([], "80 90", "80>sm_80 90>sm_90"),
    ],
)
def test_architectures(words, targets, expected):
    assert compiled(words, targets) == expected


@pytest.mark.parametrize("words", [["--version"], ["-ptx", "-arch=sm_80"], ["-gencode=arch=compute_80,code=lto_80"]])
def test_a_command_whose_architecture_is_its_point_is_left_alone(words):
    assert narrowed(words, ["sm_90"], KNOWN) == words


def test_architectures_that_are_out_of_sight_are_not_added_to(tmp_path):
    (tmp_path / "options").write_text("-arch=sm_80")
    assert compiled([], "90", "-arch=sm_80") == compiled(["--options-file", str(tmp_path / "options")], "90") == ""


ARCHS = st.lists(st.sampled_from([*map(str, KNOWN), "70", "90a", "100a", "100f"]), unique=True)
OTHERS = st.lists(st.sampled_from(["-O3", "-c", "a.cu", "-DARCH=sm_80", "--threads=4", "-Xcompiler=-march=native"]))


@given(listed=ARCHS, targets=st.lists(st.sampled_from(KNOWN), min_size=1, unique=True), others=OTHERS)
def test_what_ran_before_still_runs_and_nothing_else_changes(listed, targets, others):
    names = [f"sm_{number}" for number in targets]
    result = narrowed([*others, *gencode(*listed)], names, KNOWN)
    codes = re.findall(r"code=(sm_\w+)", " ".join(result))
    assert result[: len(others)] == others
    assert set(re.findall(r"code=(sm_\w+)", " ".join(narrowed(result, names, KNOWN)))) == set(codes)
    for name in names:
        assert gpu_targets.best_match(name, codes) or not gpu_targets.best_match(name, [f"sm_{x}" for x in listed])


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (f"{HEADERS} -std=c++17 a.cu", f"{HEADERS} -std=c++20 a.cu"),
        (f"{HEADERS} -std=gnu++1z a.cpp", f"{HEADERS} -std=gnu++20 a.cpp"),
        (f"{HEADERS} --std c++14 -Xcompiler=-O2,-std=c++17", f"{HEADERS} --std c++20 -Xcompiler=-O2,-std=c++20"),
        (f"{HEADERS} -std=c++2b a.cpp", f"{HEADERS} -std=c++2b a.cpp"),
        (f"{HEADERS} -I/opt/c++17 a.cpp", f"{HEADERS} -I/opt/c++17 a.cpp -std=c++20"),
        (f"{HEADERS} -std=c11 a.c", f"{HEADERS} -std=c11 a.c"),
        ("-std=c++11 third_party.cpp", "-std=c++11 third_party.cpp"),
    ],
)
def test_the_standard_is_raised_only_where_torchs_headers_are_in_reach(words, expected):
    assert raised(words.split(), 20, "/torch/include") == expected.split()


def test_ptx_survives_every_spelling():
    targets = gpu_targets.parse(["8.0;9.0;9.0+PTX"])
    assert (targets, gpu_targets.parse(targets)) == (["sm_80", "sm_90+ptx"],) * 2
    assert CUDA.variables(targets) == {"CUDAARCHS": "80;90", "TORCH_CUDA_ARCH_LIST": "8.0;9.0+PTX"}
    assert CUDA.flags(targets)[1:] == [f"-gencode=arch=compute_90,code={code}" for code in ("sm_90", "compute_90")]


LINKED = {
    "CMakeLists.txt": """
cmake_minimum_required(VERSION 3.20)
project(linked LANGUAGES CUDA)
add_library(hopper OBJECT hopper.cu)
set_target_properties(hopper PROPERTIES CUDA_ARCHITECTURES OFF POSITION_INDEPENDENT_CODE ON)
target_compile_options(hopper PRIVATE -gencode=arch=compute_90a,code=sm_90a)
add_library(linked SHARED callee.cu caller.cu $<TARGET_OBJECTS:hopper>)
set_target_properties(linked PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES "70;75;80;90")
""",
    "callee.cu": "__device__ int next(int x) { return x + 1; }",
    "caller.cu": "extern __device__ int next(int); __global__ void step(int *x) { *x = next(*x); }",
    "hopper.cu": '__global__ void fence() { asm volatile("wgmma.fence.sync.aligned;"); }',
}


@pytest.mark.conda
def test_cmake_links_device_code_for_the_target_and_keeps_what_one_file_needs(tmp_path):
    write_files(tmp_path, LINKED)
    nvcc = str(cuda.runfile_tree() / "bin/nvcc")
    corrections = stand_ins.Corrections(["sm_86"], KNOWN)
    env = stand_ins.enable({"PATH": os.defpath, "CUDACXX": nvcc}, tmp_path, nvcc, None, corrections)
    execute("sh", "-c", "cmake -B build && cmake --build build", cwd=tmp_path, env=env)
    report = inspect(tmp_path / "build/liblinked.so")
    assert (report["sass"], report["ptx"], report["empty_archs"]) == (["sm_86", "sm_90a"], [], [])
    execute("python3", "-c", "import ctypes; ctypes.CDLL('build/liblinked.so')", cwd=tmp_path)
