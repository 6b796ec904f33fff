import json

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._build.downloads import finding
from ansible_collections.gpufleet.stack.plugins.plugin_utils._builds.description import describe
from support.planning import any_python_host, plan, planner
from support.roots import write_files


def described(preset="triton-3.1", **wheel):
    its = planner({"preset": preset, "wheels": [{"name": "triton", **wheel}]})
    (request,) = [each for each in its.requests() if each.resolver.module == "build_wheel"]
    assert its.problems == []
    return describe(its.declaration, request.args, "triton", None)


@pytest.mark.parametrize(
    "option", ["-DLLVM_TARGETS_TO_BUILD=X86;NVPTX;RISCV;AMDGPU", "-DLLVM_TARGETS_TO_BUILD:STRING=all"]
)
def test_riscv_is_refused_with_the_reason(option):
    (problem,) = described(depends={"llvm": {"cmake_args": [option]}}).refusals
    assert "LLVMInitializeRISCVTarget" in problem.message


def test_an_option_of_llvm_is_not_given_to_triton():
    (problem,) = described("triton-3.8", cmake_args=["-DLLVM_TARGETS_TO_BUILD=host;RISCV"]).refusals
    assert "depends: {llvm:" in problem.remedy


def test_the_plugin_brings_its_program_and_check_only_when_it_is_on():
    on, off = described().spec, described(depends={"triton_shared": False}).spec
    assert (on.programs, on.checks["commands"][1:]) == (["**/triton-shared-opt"], [["triton-shared-opt", "--help"]])
    assert (list(off.depends), off.programs, off.checks["commands"][1:]) == (["llvm"], [], [])


def test_the_users_options_for_llvm_come_last():
    description = described("triton-3.8", depends={"llvm": {"cmake_args": ["-DLLVM_PARALLEL_LINK_JOBS=1"]}})
    assert (description.spec.source.ref, description.refusals) == ("v3.8.0", [])
    assert description.spec.depends["llvm"].cmake_args[-1] == "-DLLVM_PARALLEL_LINK_JOBS=1"


def planned(series, host=None, python="3.11", **wheel):
    """Without the preset's packages, so the host has to have what the recipe needs."""
    variables = {"python": {"version": python}, "wheels": [{"name": "triton", "version": f"{series}.0", **wheel}]}
    return plan(variables, host or any_python_host())


def refusals(made):
    assert {each.id for each in made.problems} <= {"refused-by-recipe"}
    return " ".join(each.message for each in made.problems)


@pytest.mark.parametrize(
    "wheel",
    [
        {"cmake_args": ["-DTRITON_BUILD_UT=OFF"]},
        {"env": {"TRITON_APPEND_CMAKE_ARGS": "-DA=1"}},
        {"env": {"TRITON_OFFLINE_BUILD": "1"}},
        {"env": {"TRITON_PARALLEL_LINK_JOBS": "1"}},
    ],
    ids=str,
)
def test_what_3_1_would_ignore_is_refused_for_it_alone(wheel):
    assert "ignore" in refusals(planned("3.1", **wheel))
    assert refusals(planned("3.1")) == refusals(planned("3.8", **wheel)) == ""


def test_gcc_15_is_refused_for_each_build_that_compiles_llvm_19():
    host = any_python_host()
    host["compilers"] = {"gcc": "15.2.0", "g++": "15.2.0", "g++-14": "14.3.0"}
    older = {"env": {"CC": "gcc-14", "CXX": "g++-14"}}
    assert refusals(planned("3.1", host, **older)).startswith("LLVM 19.0 does not compile with gcc 15")
    assert refusals(planned("3.1", host, depends={"llvm": older})).startswith("Triton 3.1.0 includes")
    assert refusals(planned("3.1", host, **older, depends={"llvm": older})) == refusals(planned("3.8", host)) == ""


@pytest.mark.parametrize(("series", "python"), [("3.8", "3.9"), ("3.4", "3.14")])
def test_a_python_that_pip_would_not_install_the_wheel_into_is_refused(series, python):
    assert f"this stack has {python}" in refusals(planned(series, python=python))


def test_pythons_headers_are_asked_for_and_the_presets_bring_them():
    host = any_python_host(headers=False)
    assert [each.remedy for each in planned("3.8", host).problems] == ["Run: apt-get install -y python3.11-dev"]
    for series in ("3.1", "3.8"):
        assert plan({"preset": f"triton-{series}", "pip": []}, host).problems == []


@pytest.mark.parametrize(
    ("version", "owner", "projects"),
    [
        ("3.1.0", "llvm", "mlir;llvm"),
        ("3.4.0", "llvm", "mlir;llvm"),
        ("3.5.1", "triton-lang", "mlir;llvm;lld"),
        ("3.8.0", "triton-lang", "mlir;llvm;lld;clang"),
    ],
)
def test_each_release_gets_the_llvm_that_it_needs(version, owner, projects):
    llvm = described("triton-3.8", version=version).spec.depends["llvm"]
    assert llvm.source.location == f"https://github.com/{owner}/llvm-project.git"
    assert [word for word in llvm.cmake_args if "PROJECTS" in word][-1] == f"-DLLVM_ENABLE_PROJECTS={projects}"


@pytest.mark.parametrize(
    ("version", "pin", "machine", "archive"),
    [
        ("3.2.0", "12.4.99", "aarch64", "/download/linux-aarch64/cuda-nvcc-12.4.99-0.tar.bz2"),
        ("3.4.0", "12.8.61", "x86_64", "/cuda_nvcc/linux-x86_64/cuda_nvcc-linux-x86_64-12.8.61-archive.tar.xz"),
        ("3.7.0", "12.8.61", "x86_64", "/cuda_nvcc/linux-x86_64/cuda_nvcc-linux-x86_64-12.8.61-archive.tar.xz"),
        ("3.8.0", "13.1.80", "aarch64", "/cuda_crt/linux-sbsa/cuda_crt-linux-sbsa-13.1.80-archive.tar.xz"),
    ],
)
def test_the_compilers_headers_come_from_the_archive_that_has_them(tmp_path, version, pin, machine, archive):
    write_files(tmp_path, {"cmake/nvidia-toolchain-version.json": json.dumps({"cudacrt": pin})})
    [download] = finding.find(described("triton-3.8", version=version).spec, tmp_path, machine)
    assert download.upstream.endswith(archive)
