"""Planning RCCL, fitting it to a ROCm, and its all-reduce."""

import os
from types import SimpleNamespace

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._components.rccl import fitting, proof
from ansible_collections.gpufleet.stack.plugins.module_utils._components.rccl import hip_package as _hip_package
from ansible_collections.gpufleet.stack.plugins.module_utils._components.rccl.releases import version_from_code
from ansible_collections.gpufleet.stack.plugins.module_utils._facts.platforms.description import Platform
from ansible_collections.gpufleet.stack.plugins.module_utils._runtime.session import Session
from support.commands import execute
from support.planning import changes, facts, plan
from support.roots import write_files

MI210 = {"vendor": "amd", "arch": "gfx90a"}
# HIP and RCCL in the host's memory, with three devices.
FAKE_DEVICES = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static float *queued[3]; static size_t length; static int ranks;
int hipGetDeviceCount(int *count) { *count = atoi(getenv("DEVICES")); return 0; }
int hipSetDevice(int device) { return device > 2; }
int hipMalloc(void **buffer, size_t size) { return !(*buffer = malloc(size)); }
int hipMemcpy(void *to, void *from, size_t size, int kind) { memcpy(to, from, size); return 0; }
int hipDeviceSynchronize(void) { return 0; }
int ncclCommInitAll(void **all, int count, int *devices) { while (count--) all[count] = &queued[count]; return 0; }
int ncclCommDestroy(void *communicator) { return 0; }
int ncclGetVersion(int *code) { *code = 22005; return 0; }
__attribute__((destructor)) static void goodbye(void) { puts("the runtime is shutting down"); }
int ncclGroupStart(void) { return 0; }
int ncclAllReduce(float *in, float *out, size_t count, int type, int operation, float **slot, void *stream) {
    *slot = out; length = count; ranks++; return type != 7 || operation != 0;
}
int ncclGroupEnd(void) {
    for (size_t i = 0; i < length; i++) {
        float sum = 0;
        for (int rank = 0; rank < ranks; rank++) sum += queued[rank][i];
        for (int rank = 0; rank < ranks - atoi(getenv("LEFT_OUT")); rank++) queued[rank][i] = sum;
    }
    return 0;
}
"""


def rocm(version, path="/opt/rocm", kind="rocm"):
    return Platform(kind, str(path), version, f"{path}/bin/hipcc", "5.7.24405")


def planned(platform, gpus=(MI210,), **options):
    return plan({"rccl": options}, facts(platforms=[vars(platform)], gpus=list(gpus)))


@pytest.mark.parametrize(
    ("release", "options", "ref", "version"),
    [
        ("6.2.4", {}, "rocm-6.2.4", "2.20.5"),
        ("5.7", {}, "rocm-5.7.0", "2.17.1"),
        ("5.7.1", {"version": "5.4.3"}, "rocm-5.4.3", "2.13.4"),
        ("5.7.1", {"version": "2.13.4"}, "rocm-5.4.0", "2.13.4"),
        ("5.7.1", {"version": "2.13"}, "rocm-5.4.0", "2.13.4"),
        ("5.7.1", {"ref": "develop"}, "develop", None),
    ],
)
def test_the_default_is_the_release_of_the_hosts_rocm(release, options, ref, version):
    made = planned(rocm(release), **options)
    assert changes(made) == [("install", None, version)]
    assert made.steps[-1].build.source.ref == ref
    assert any("came with ROCm 5.4" in warning for warning in made.warnings) == ("version" in options)


@pytest.mark.parametrize(
    ("release", "ref", "refused"),
    [
        ("3.3.0", "rocm-3.8.0", True),
        ("3.3.0", "rocm-3.3.0", False),
        ("5.2.3", "rocm-3.3.0", True),
        ("3.5.0", "rocm-3.8.0", False),
    ],
)
def test_only_the_other_compiler_is_a_refusal(release, ref, refused):
    assert [each.id for each in planned(rocm(release), ref=ref).problems] == ["rocm-compiler-mismatch"] * refused


def test_a_dtk_builds_only_from_a_source_that_is_named():
    dtk = rocm("24.04.3", "/opt/dtk", "dcu")
    assert not planned(dtk).steps[-1].compiles
    assert [each.id for each in planned(dtk, method="build").problems] == ["bad-value"]
    made = planned(dtk, ref="rocm-5.7.1")
    assert made.steps[-1].compiles
    assert any("experimental" in warning for warning in made.warnings)
    assert "-DEXPLICIT_ROCM_VERSION=5.7.0" in fitting.platform_arguments(dtk)
    untold = Platform("dcu", "/opt/dtk", "24.04", "/opt/dtk/bin/hipcc", "")
    assert "EXPLICIT_ROCM_VERSION" not in " ".join(fitting.platform_arguments(untold))


def test_a_source_of_another_version_is_refused_before_it_is_compiled(tmp_path):
    version = "NCCL_MAJOR := 2\nNCCL_MINOR := 18\nNCCL_PATCH := 6\n"
    write_files(tmp_path, {"CMakeLists.txt": "", "makefiles/version.mk": version})
    call = planned(rocm("6.2.4"), version="2.19.3").steps[-1].call()
    toolchain = SimpleNamespace(session=Session("test", {}, call), spec=None, platform=rocm("6.2.4"))
    with pytest.raises(StackError, match=r"This RCCL is 2\.18\.6, and not 2\.19\.3"):
        fitting.fit(toolchain, SimpleNamespace(source=tmp_path))


def test_what_cannot_be_planned_says_why():
    assert "has neither" in plan({"rccl": {}}).problems[0].message
    assert "projects/rccl" in planned(rocm("7.12.0")).problems[0].remedy
    assert "cannot compile for sm_80" in planned(rocm("6.2.4"), gpu_targets=["8.0"]).problems[0].message
    assert "gpu_targets saves hours" in planned(rocm("6.2.4"), gpus=()).warnings[0]


def test_version_codes():
    assert [version_from_code(code) for code in (2706, 2804, 20909, 21304)] == ["2.7.6", "2.8.4", "2.9.9", "2.13.4"]


def hip_package(root, location):
    config = 'get_filename_component(PACKAGE_PREFIX_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../" ABSOLUTE)\n'
    files = {
        "lib/cmake/hip/hip-config.cmake": config + 'include("${CMAKE_CURRENT_LIST_DIR}/hip-targets.cmake")\n',
        "lib/cmake/hip/hip-targets.cmake": f'set(library "{location}")\nset(headers "/opt/rocm-3.3.0/hip/include")\n',
    }
    write_files(root, {**files, "lib/libamdhip64.so.5": "", "include/hip/hip_runtime.h": ""})
    return rocm("5.2.3", root)


@pytest.mark.parametrize(
    "location",
    ["/opt/rocm/hip/lib/libamdhip64.so.5.2", "${_IMPORT_PREFIX}/hip/lib/libamdhip64.so", "OTHER/libamdhip64.so"],
)
@pytest.mark.tools
def test_cmake_files_that_misplace_the_runtime_are_corrected_in_a_copy(tmp_path, location):
    write_files(tmp_path, {"other/libamdhip64.so": ""})
    root = tmp_path / "site"
    folder = _hip_package.usable_folder(
        hip_package(root, location.replace("OTHER", f"{tmp_path}/other")), tmp_path / "copy"
    )
    script = tmp_path / "show.cmake"
    script.write_text(
        f'include({folder}/hip-config.cmake)\nmessage(STATUS "${{PACKAGE_PREFIX_DIR}} ${{library}} ${{headers}}")'
    )
    assert execute("cmake", "-P", script).split()[1:] == [str(root), f"{root}/lib/libamdhip64.so.5", f"{root}/include"]


def test_sound_cmake_files_are_used_from_the_folder_that_finds_its_prefix(tmp_path):
    platform = hip_package(tmp_path, "${_IMPORT_PREFIX}/lib/libamdhip64.so.5")
    (tmp_path / "lib/a/cmake").mkdir(parents=True)
    (tmp_path / "lib/a/cmake/hip").symlink_to(tmp_path / "lib/cmake/hip")
    assert _hip_package.usable_folder(platform, tmp_path / "copy") == tmp_path / "lib/cmake/hip"


def test_the_all_reduce_checks_every_ranks_sum(tmp_path):
    (tmp_path / "fake.c").write_text(FAKE_DEVICES)
    execute("gcc", "-shared", "-fPIC", "fake.c", "-o", "librccl.so", cwd=tmp_path)
    session = Session("test", {"work_dir": str(tmp_path), "launcher": ["env"]}, {})

    def run(devices, left_out=0):
        env = {**os.environ, "DEVICES": str(devices), "LEFT_OUT": str(left_out)}
        return proof.all_reduce(session, str(tmp_path / "librccl.so"), env)

    library = str(tmp_path / "librccl.so")
    assert proof.loaded_version(session, library, os.environ) == ("2.20.5", library)
    assert run(3).detail == "an all-reduce over 3 GPUs gives the right sums"
    assert run(0).status == "skipped"
    with pytest.raises(StackError, match="GPU 2 holds a wrong sum"):
        run(3, left_out=1)
