"""`rocm_rccl` on miniature trees with real hipcc: each generation's options, and what is caught before compiling."""

import pytest

from support import platforms, rccl
from support.platforms import SITE_ROCM
from support.servers import GitServer, make_repository
from support.stacks import USER_PREFIX, actions, problem_ids

LIBRARY = f"{USER_PREFIX}/rccl/lib/librccl.so"


@pytest.fixture
def node(make_host):
    host = platforms.hip_host(make_host)
    platforms.move_rocm(host)
    return host


@pytest.fixture
def ensure(node, controller, tmp_path):
    def run(generation=None, check=False, variables=None, **options):
        source = {"src": str(rccl.write_miniature(tmp_path / generation, generation))} if generation else {}
        options = {"rocm_path": SITE_ROCM, "gpu_targets": ["gfx906"], **source, **options}
        return controller.run_module(node.variables("user"), "rocm_rccl", options, check, variables)

    return run


def refusal(host, result):
    """The id of the failure, which came before CMake had run."""
    assert result["failed"]
    assert not host.run("find /home/user -name CMakeCache.txt").stdout
    return problem_ids(result)[0]


def test_the_matching_release_is_built_for_the_hosts_gpu_and_rebuilt_for_another(node, ensure, tmp_path):
    platforms.add_gpu(node, "amd", 90010)
    make_repository(tmp_path / "git/ROCm/rccl.git", rccl.miniature("5.2"), tags=["rocm-5.2.3"])
    with GitServer(tmp_path / "git") as server:
        variables = {"gpufleet_mirrors": {"https://github.com/": [f"{server.url}/"]}}
        assert actions(ensure(check=True, variables=variables, gpu_targets=None)) == ["install"]
        assert not node.exists(USER_PREFIX)
        result = ensure(variables=variables, gpu_targets=None)
        assert (result["path"], result["gpu_targets"]) == (f"{USER_PREFIX}/rccl-2.12.10", ["gfx90a"])
        assert not ensure(variables=variables, gpu_targets=None)["changed"]

        result = ensure(variables=variables, gpu_targets=["gfx906", "gfx908:xnack-"])
    assert (actions(result), result["built"]) == (["reinstall"], True)
    assert rccl.holds(node, LIBRARY) == {"gfx906", "gfx908"}

    assert actions(ensure(state="absent")) == ["remove"]
    assert not node.exists(f"{USER_PREFIX}/rccl")


def test_a_source_for_hcc_with_opt_rocm_written_in_builds_unedited(node, ensure):
    node.write(f"{SITE_ROCM}/.info/version", "3.3.0-19\n")
    node.write(f"{SITE_ROCM}/bin/hcc", f'#!/bin/sh\nexec {SITE_ROCM}/bin/hipcc "$@"\n', 0o755)
    result = ensure("3.3")
    assert (actions(result), result["version"]) == (["install"], "2.5.7")
    assert rccl.holds(node, LIBRARY) == {"gfx906"}


def test_the_newest_generation_builds_with_a_newer_cmake_and_no_download(node, ensure):
    node.run(f"rm -r {SITE_ROCM}/.info")
    node.write("/usr/local/bin/cmake", '#!/bin/sh\necho cmake version 3.15.6\n[ "$1" = --version ]\n', 0o755)
    result = ensure("7.0")
    assert (actions(result), result["version"], result["gpu_targets"]) == (["install"], "2.26.6", ["gfx906"])


def test_a_source_for_hip_clang_is_refused_on_a_rocm_with_hcc(node, ensure):
    node.write(f"{SITE_ROCM}/.info/version", "3.3.0-19\n")
    by_tag = ensure(ref="rocm-3.8.0", check=True)
    assert refusal(node, by_tag) == "rocm-compiler-mismatch"
    assert "rocm-3.3.0" in by_tag["msg"]
    assert refusal(node, ensure(src=str(rccl.real_source()), check=True)) == "rocm-compiler-mismatch"
    node.write("/srv/rccl.tar.gz", rccl.real_source().read_bytes())
    assert refusal(node, ensure(src="/srv/rccl.tar.gz", remote_src=True)) == "rocm-compiler-mismatch"


def test_a_target_that_the_compiler_lacks_or_drops_is_named(node, ensure):
    result = ensure("5.2", gpu_targets=["gfx906", "gfx942"])
    assert refusal(node, result) == "unsupported-gpu-arch"
    assert "cannot build for gfx942." in result["msg"]

    node.run(f"cd {SITE_ROCM}/bin && mv hipcc hipcc.real")
    dropping = f'#!/bin/bash\nexec {SITE_ROCM}/bin/hipcc.real "${{@/gfx908/gfx906}}"\n'
    node.write(f"{SITE_ROCM}/bin/hipcc", dropping, 0o755)
    result = ensure("5.2", gpu_targets=["gfx908"])
    assert refusal(node, result) == "unsupported-gpu-arch"
    assert "drops them" in result["msg"]


def test_missing_parts_of_rocm_are_named(node, ensure, tmp_path):
    translated = rccl.write_miniature(tmp_path / "translated", "5.7")
    with (translated / "CMakeLists.txt").open("a") as script:
        script.write("find_program(hipify-perl_executable hipify-perl)\n")
    assert "hipify-perl" in ensure(src=str(translated))["msg"]
    node.run(f"rm -r {SITE_ROCM}/share/rocm")
    assert "rocm-cmake" in ensure("5.2")["msg"]
    node.run(f"rm -r {SITE_ROCM}/lib/*/amdgcn")
    assert refusal(node, ensure("5.2")) == "rocm-device-libs-missing"
