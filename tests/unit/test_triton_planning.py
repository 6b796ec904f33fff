import pytest

from ansible_collections.gpufleet.stack.plugins.plugin_utils._builds.description import describe
from support.planning import planner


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
    (problem,) = described(cmake_args=["-DLLVM_TARGETS_TO_BUILD=host;RISCV"]).refusals
    assert "depends: {llvm:" in problem.remedy


def test_the_plugin_brings_its_program_and_check_only_when_it_is_on():
    on, off = described().spec, described(depends={"triton_shared": False}).spec
    assert (on.programs, on.checks["commands"]) == (["**/triton-shared-opt"], [["triton-shared-opt", "--help"]])
    assert (list(off.depends), off.programs, "commands" in off.checks) == (["llvm"], [], False)


def test_the_users_options_for_llvm_come_last():
    description = described("triton-3.8", depends={"llvm": {"cmake_args": ["-DLLVM_PARALLEL_LINK_JOBS=1"]}})
    assert (description.spec.source.ref, description.refusals) == ("v3.8.0", [])
    assert description.spec.depends["llvm"].cmake_args[-1] == "-DLLVM_PARALLEL_LINK_JOBS=1"
