"""AMD's RCCL 5.4.3, compiled by Debian's real hipcc."""

import pytest

from support import platforms, rccl
from support.platforms import SITE_ROCM
from support.stacks import USER_PREFIX, actions

HOUR = 3600
LIBRARY = f"{USER_PREFIX}/rccl/lib/librccl.so"
CONSUMER = """
cmake_minimum_required(VERSION 3.5)
project(consumer C)
include(CheckLibraryExists)
check_library_exists(rccl ncclGetVersion "" HAS_FUNCTION)
if(NOT HAS_FUNCTION)
  message(FATAL_ERROR "RCCL's functions are not found")
endif()
"""


def cluster_node(make_host, system):
    """With an nvcc, and a ROCm in the site's folder whose CMake files still name the runtime under /opt/rocm."""
    host = platforms.hip_host(make_host, name=system)
    platforms.move_rocm(host)
    platforms.break_cmake_files(host)
    platforms.use_module_system(host, system)
    platforms.add_rocm_module(host, "compiler/rocm/5.2.3", SITE_ROCM)
    for folder in ("/usr/local/bin", "/usr/local/cuda/bin"):  # hipcc takes any nvcc for a sign of NVIDIA's platform.
        host.write(f"{folder}/nvcc", '#!/bin/sh\n[ "$1" = --version ]\n', 0o755)
    return host


def trimmed(folder):
    patches = [str(rccl.trim_patch(folder))]
    return {"src": str(rccl.real_source()), "patches": patches, "cmake_args": ["-DBUILD_ALLREDUCE_ONLY=ON"]}


def miniature(folder):
    return {"src": str(rccl.write_miniature(folder / "rccl", "5.7"))}


@pytest.mark.parametrize(
    ("source", "version", "code", "rocm"),
    [
        pytest.param(miniature, "2.17.1", 21701, "5.7", id="miniature"),
        pytest.param(trimmed, "2.13.4", 21304, "5.4", id="real", marks=pytest.mark.slow),
    ],
)
def test_a_user_builds_it_once_into_their_home_under_either_module_system(
    make_host, controller, tmp_path, source, version, code, rocm
):
    hosts = {system: cluster_node(make_host, system) for system in ("modules", "lmod")}
    inventory = {name: host.variables("user") for name, host in hosts.items()}
    variables = {
        "gpufleet_preset": "rccl-rocm",
        "gpufleet_environment_modules": ["-compiler/rocm/3.5", "compiler/rocm/5.2.3"],
        "gpufleet_rccl": {**source(tmp_path), "gpu_targets": ["gfx906"]},
    }
    rocm_files = {name: host.snapshot(SITE_ROCM) for name, host in hosts.items()}

    first = controller.start(inventory, variables=variables).wait(timeout=HOUR)
    assert first.rc == 0
    assert f"RCCL {version} came with ROCm {rocm}, and is built with ROCm 5.2.3" in " ".join(first.output.split())
    steps = [task.result["steps"] for name in hosts for task in first.results(name) if "steps" in task.result]
    assert sorted(each["rccl"]["built"] for each in steps if "rccl" in each) == [False, True]

    for name, host in hosts.items():
        assert host.snapshot(SITE_ROCM) == rocm_files[name]
        assert rccl.holds(host, LIBRARY) == {"gfx906"}
        # The system's loader cache knows nothing of it.
        loaded = f"module use {USER_PREFIX}/gpufleet/modulefiles && module load rccl/{version}"
        assert rccl.version_code(host, "user", loaded) == code
        runpath = host.run(f"readelf -d {LIBRARY} | sed -n 's/.*RUNPATH.*\\[\\(.*\\)\\]/\\1/p'").stdout.strip()
        assert all(folder.startswith((SITE_ROCM, "$ORIGIN")) for folder in runpath.split(":"))
    host.write("/home/user/consumer/CMakeLists.txt", CONSUMER, user="user")
    host.run(f". {USER_PREFIX}/gpufleet/env.sh && cmake -S consumer -B consumer/build", user="user")

    second = controller.run_playbook(inventory, variables=variables, count_modules=True)
    assert [(second.stats[name].changed, second.module_calls(name)) for name in hosts] == [(0, ["gpu_facts"])] * 2


@pytest.mark.slow
def test_another_target_rebuilds_it(make_host, controller, tmp_path):
    host = platforms.hip_host(make_host)
    for target, action in (("gfx906", "install"), ("gfx90a", "reinstall")):
        options = {**trimmed(tmp_path), "gpu_targets": [target]}
        run = controller.start_tasks(host.variables("user"), [{"gpufleet.stack.rocm_rccl": options}]).wait(HOUR)
        result = {"failed": run.rc != 0, **run.results()[-1].result}
        assert (actions(result), result["built"]) == ([action], True)
        assert rccl.holds(host, LIBRARY) == {target}


@pytest.mark.slow
def test_the_untrimmed_source_builds(make_host, controller):
    host = platforms.hip_host(make_host)
    task = {"gpufleet.stack.rocm_rccl": {"src": str(rccl.real_source()), "gpu_targets": ["gfx906"]}}
    assert controller.start_tasks(host.variables("user"), [task]).wait(timeout=4 * HOUR).rc == 0
    assert rccl.holds(host, LIBRARY) == {"gfx906"}
    assert rccl.version_code(host, "user", f". {USER_PREFIX}/gpufleet/env.sh") == 21304
