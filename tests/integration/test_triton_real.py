"""Triton's presets and recipes on what the registries have of the real thing: its wheels, and LLVM's source."""

import re

import pytest
import yaml

from support import projects, triton
from support.debian_sources import debian_source
from support.package_index import publish
from support.playbooks import REPOSITORY
from support.stacks import in_stack

pytestmark = pytest.mark.slow

RECIPES = REPOSITORY / "catalog" / "recipes"


def recipe(name):
    return yaml.safe_load((RECIPES / f"{name}.yml").read_text())


@pytest.mark.parametrize(("series", "torch"), [("3.1", "2.5.1"), ("3.8", "2.14.")])
def test_a_preset_with_the_released_wheel_in_place_of_the_compile(host, controller, tmp_path, series, torch):
    (tmp_path / "README").write_text("No registry has Triton's source.")
    released = {
        "name": "triton",
        "path": tmp_path,
        "depends": {"llvm": False, "triton_shared": False},
        "downloads": {"json": False},
        "command": ["{python}", "-m", "pip", "download", "--no-deps", "--dest={output}", "triton=={version}"],
    }
    stack = {"gpufleet_preset": f"triton-{series}", "gpufleet_wheels": [released]}

    run = controller.start({"host": host.variables()}, variables=stack).wait(timeout=3600)

    assert run.rc == 0, run.failure()["msg"]
    checks = [task.result["checks"] for task in run.results() if "checks" in task.result]
    assert f"Triton {series}.0 compiled a kernel for sm_80" in str(checks)
    assert in_stack(host, "python -c 'import lit, numpy, torch; print(torch.__version__)'").startswith(torch)
    in_stack(host, "python -m pip check")

    # A wheel without ptxas still imports, and one whose compiler is damaged still has all its files.
    [[_python, _flag, script]] = recipe("triton")["checks"]["commands"]
    host.write("/proof.py", script)
    folder = in_stack(host, "python -c 'import triton; print(*triton.__path__)'")
    prove = ". /usr/local/gpufleet/env.sh && python /proof.py"
    host.run(prove)
    host.run(f"rm {folder}/backends/nvidia/bin/ptxas")
    in_stack(host, "python -c 'import triton'")
    assert "Cannot find ptxas" in host.run(prove, check=False).stderr
    host.run(f"truncate --size=0 {folder}/_C/libtriton.so")
    assert "libtriton.so" in host.run(prove, check=False).stderr


def test_llvms_recipe_as_far_as_the_first_library_of_mlir(controller, local_host, file_server, tmp_path):
    shortened = recipe("llvm")
    targets = ["install-MLIRTableGen", "install-mlir-cmake-exports", "install-llvm-headers"]
    shortened["steps"][0]["cmake"] |= {"targets": targets, "install": False}
    shortened["checks"]["files"].remove("bin/mlir-tblgen")
    (tmp_path / "llvm.yml").write_text(yaml.safe_dump(shortened))
    llvm = {
        "recipe": tmp_path / "llvm.yml",
        "src": debian_source("llvm-toolchain-19"),
        "cmake_args": ["-DCMAKE_CXX_FLAGS_RELEASE=-O0"],
    }
    wheel = {
        "name": "tiny",
        "path": projects.write(tmp_path / "tiny"),
        "python": projects.light_python(tmp_path / "venv"),
        "depends": {"llvm": llvm},
        "prepare_only": True,
    }
    variables = {"gpufleet_indexes": {"url": publish(file_server, "simple", *triton.build_tools())}}

    run = controller.start_tasks(local_host, [{"gpufleet.stack.build_wheel": wheel}], (), variables).wait(timeout=3600)

    assert run.rc == 0, run.failure()["msg"]
    [built] = (path for path in local_host["gpufleet_work_dir"].glob("native/llvm-*") if path.is_dir())
    assert (built / "lib/libMLIRTableGen.a").stat().st_size > 100_000
    targets = re.findall(r"^LLVM_TARGET\((\w+)\)", (built / "include/llvm/Config/Targets.def").read_text(), re.M)
    assert set(targets) - {"X86", "AArch64"} == {"NVPTX", "AMDGPU"}
    assert "bin/mlir-tblgen" in (built / "lib/cmake/mlir/MLIRTargets-release.cmake").read_text()
    log = "".join(path.read_text() for path in local_host["gpufleet_prefix"].glob("gpufleet/logs/*.log"))
    assert set(re.findall(r"-- (\w+) project is enabled", log)) == {"mlir", "lld", "clang"}
    # The LLVM of Triton 3.1 is a few weeks older than the removal of this one.
    assert re.search(r"not used by the project:([\sA-Z_0-9]+)", log)[1].split() == ["LLVM_ENABLE_TERMINFO"]
