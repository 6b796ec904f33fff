"""How a plan follows PyTorch, on hosts that exist only as facts."""

import collections

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._facts import torch_builds
from ansible_collections.gpufleet.stack.plugins.module_utils._facts.platforms.description import Platform
from ansible_collections.gpufleet.stack.plugins.plugin_utils._planning import pip_outcomes
from support.planning import facts, plan, planner, receipt
from support.roots import write_files

PYTHON = {
    "version": "3.11.2",
    "executable": "/env/bin/python",
    "site_packages": "/env/lib",
    "abi": "cpython-311",
    "ensurepip": True,
    "headers": True,
    "pip": True,
    "writable": True,
    "read_only": False,
    "torch": "/env/lib/torch",
    "torch_build": None,
    "externally_managed": False,
}
AUTO = {"method": "pip", "version": "auto"}
EXTENSION = {"name": "causal-conv1d", "gpu_targets": ["sm_90"]}
CUDA_13 = {"torch": "2.14.1", "cuda-toolkit": "13.0.3.0", "nvidia-cuda-runtime": "13.0.96"}
CUDA_12 = {"torch": "2.5.1", "nvidia-cuda-runtime-cu12": "12.4.127"}


def host(*receipts, python=PYTHON, **more):
    commands = collections.defaultdict(lambda: {"status": 127, "output": ""})
    return facts(*receipts, commands=commands, interpreters={"3": python, "/env/bin/python": python}, **more)


def resolved(versions, variables, on=None):
    """The plan, once the index has answered that torch leads to `versions`."""
    variables = {"pip": ["torch"], **variables}
    [request] = [each for each in planner({"pip": variables["pip"]}).requests() if "packages" in each.args]
    outcome = {
        "versions": versions,
        "new": list(versions),
        "unbuilt": [],
        "download_bytes": 7,
        "problem": None,
        "unchecked": "",
    }
    return plan(
        variables,
        {**(on or host()), "resolved_packages": {pip_outcomes.key(request.args): {**outcome, "environment": ""}}},
    )


def installed(tmp_path, version, cuda=None, hip=None):
    text = f"__version__ = {version!r}\ncuda: Optional[str] = {cuda!r}\nhip = {hip!r}\n"
    write_files(tmp_path, {"torch/version.py": text})
    return {**PYTHON, "torch_build": vars(torch_builds.installed(str(tmp_path / "torch")))}


def cuda_of(made):
    return next(step.wanted.version for step in made.steps if step.component == "cuda")


def ids(made):
    return [problem.id for problem in made.problems]


def gpu(arch, vendor="nvidia"):
    return [{"vendor": vendor, "arch": arch, "name": "GPU"}]


@pytest.mark.parametrize(
    ("versions", "method", "expected"),
    [
        (CUDA_13, "pip", "13.0.3"),
        (CUDA_13, "conda", "13.0.2"),
        (CUDA_12, "conda", "12.4.1"),
        (CUDA_12, "redist", "12.4.1"),
    ],
)
def test_auto_picks_the_release_that_torch_was_built_with(versions, method, expected):
    made = resolved(versions, {"cuda": {"method": method, "version": "auto"}}, host(conda="/bin/micromamba"))
    assert (cuda_of(made), made.problems, made.warnings) == (expected, [], [])


@pytest.mark.parametrize(
    ("requirement", "expected"),
    [
        ("torch==2.14.1", "13.0"),
        ("Torch == 2.5.*", "12.4"),
        ("torch==2.14.1+cu126", "12.6"),
        ("torch @ https://x.example/torch-2.8.0%2Bcu129-cp311-none-any.whl", "12.9"),
    ],
)
def test_with_no_index_to_ask_auto_goes_by_the_pin(requirement, expected):
    made = plan({"cuda": {"method": "redist", "version": "auto"}, "pip": [requirement]}, host())
    assert cuda_of(made).startswith(f"{expected}.")


def test_auto_steps_aside_within_the_major_version_where_the_host_cannot_take_torchs():
    assert cuda_of(resolved(CUDA_13, {"cuda": AUTO}, host(glibc="2.42"))).startswith("13.2.")


def test_a_bundle_keeps_the_release_that_it_was_made_with():
    its = planner({"cuda": AUTO, "pip": ["torch==2.14.1"]})
    its.declaration.bundled = "torch==2.14.1 cuda-toolkit[nvcc,cudart]==13.5.0"
    links = {path: {"path": path, "real_path": path} for path in ("/usr/local/cuda", "~/.local/opt/cuda")}
    assert cuda_of(its.plan(its.requests(), host(paths=links))) == "13.5.0"


def test_an_installed_toolkit_stays_with_a_warning():
    there = receipt("cuda", "13.5.0", inputs={"method": "pip", "components": []})
    made = resolved(CUDA_13, {"cuda": AUTO}, host(there))
    assert [step.change for step in made.steps if step.component == "cuda"] == [None]
    assert ['version: "13.0"' in warning for warning in made.warnings] == [True]


@pytest.mark.parametrize(
    ("versions", "cuda", "on", "problem", "remedy"),
    [
        (CUDA_13, {"method": "redist", "version": "12.6"}, {}, "cuda-torch-mismatch", "/cu126"),
        (CUDA_12, AUTO, {}, "cuda-torch-mismatch", 'version: "12.4" and method: redist'),
        ({"torch": "2.13.0+cpu"}, AUTO, {}, "torch-cpu-only", '"torch==2.13.0"'),
        (CUDA_13, None, {"driver": {"version": "550.54.15"}}, "torch-driver-too-old", "/cu126"),
        (CUDA_13, None, {"gpus": gpu("sm_70")}, "torch-gpu-unsupported", "/cu126"),
        (CUDA_12, None, {"gpus": gpu("sm_120")}, "torch-gpu-unsupported", '"torch==2.7.*", index_url'),
        (CUDA_13, None, {"gpus": gpu("gfx942", "amd")}, "torch-gpu-unsupported", "/rocm7"),
        (CUDA_13, None, {"gpus": gpu(None, "hygon")}, "torch-gpu-unsupported", "vendor's build for the DTK"),
        ({"torch": "2.5.1+rocm6.2"}, None, {"gpus": gpu("gfx1201", "amd")}, "torch-gpu-unsupported", "/rocm6"),
    ],
)
def test_a_torch_that_does_not_fit_is_refused_with_the_build_that_does(versions, cuda, on, problem, remedy):
    made = resolved(versions, {"cuda": cuda, "wheels": [EXTENSION]} if cuda else {}, host(**on))
    assert ids(made) == [problem]
    assert remedy in made.problems[0].remedy


@pytest.mark.parametrize("arch", ["sm_89", "sm_103"])
def test_a_gpu_runs_the_code_of_an_earlier_one_of_its_generation(arch):
    assert ids(resolved(CUDA_13, {}, host(gpus=gpu(arch), driver={"version": "580.65.06"}))) == []


ROCM = Platform("rocm", "/opt/rocm", "6.2.0", "/opt/rocm/bin/hipcc", "6.2.41133")
DTK = Platform("dcu", "/opt/dtk", "24.04.3", "/opt/dtk/bin/hipcc", "5.7.24")
PPU = Platform("ppu", "/sdk", "1.4.2", "/sdk/CUDA_SDK/bin/nvcc", "12.3.107")


@pytest.mark.parametrize(
    ("platform", "torch", "problems"),
    [
        (ROCM, {"version": "2.5.1+rocm6.2", "hip": "6.2.41133-dd7f"}, []),
        (ROCM, {"version": "2.10.0+rocm7.0", "hip": "7.0.51831"}, ["cuda-torch-mismatch"]),
        (ROCM, {"version": "2.5.1+cu124", "cuda": "12.4"}, ["torch-wrong-platform"]),
        (DTK, {"version": "2.1.0+das.opt1.dtk24043", "hip": "5.7.24"}, []),
        (DTK, {"version": "2.1.0", "hip": "5.7.24"}, []),
        (DTK, {"version": "2.4.1+das.opt2.dtk2504", "hip": "6.1.25"}, ["cuda-torch-mismatch"]),
        (DTK, {"version": "2.5.1+rocm6.2", "hip": "6.2.41133"}, ["torch-wrong-platform"]),
        (PPU, {"version": "2.3.0", "cuda": "12.3"}, []),
        (PPU, {"version": "2.3.0+ppu1.4.2", "cuda": "11.8"}, ["cuda-torch-mismatch"]),
        (PPU, {"version": "2.3.0+cu121", "cuda": "12.1"}, ["torch-wrong-platform"]),
        (PPU, {"version": "2.3.0+cpu"}, ["torch-cpu-only"]),
    ],
)
def test_an_installed_torch_is_held_against_every_platform(platform, torch, problems, tmp_path):
    on = host(python=installed(tmp_path, **torch), platforms=[vars(platform)])
    assert ids(plan({"wheels": [{"name": "causal-conv1d", "python": "/env/bin/python"}]}, on)) == problems


@pytest.mark.parametrize(
    ("files", "problems"),
    [
        ({"setup.py": "from torch.utils.cpp_extension import CUDAExtension", "csrc/a.cu": ""}, ["cuda-torch-mismatch"]),
        ({"setup.py": "from torch.utils.cpp_extension import CppExtension", "a.cpp": ""}, []),
        ({"setup.py": "import setuptools", "a.cu": ""}, []),
    ],
)
def test_only_an_extension_with_kernels_needs_torchs_major_version(files, problems, tmp_path):
    write_files(tmp_path, files)
    stack = {"cuda": {"method": "redist", "version": "12.6"}, "wheels": [{"name": "op", "path": str(tmp_path)}]}
    assert ids(resolved(CUDA_13, stack)) == problems


def test_a_source_that_the_plan_cannot_see_gets_a_warning():
    made = resolved(
        CUDA_13, {"cuda": {"method": "redist", "version": "12.6"}, "wheels": [{"name": "op", "version": "1"}]}
    )
    assert (ids(made), "If it is a PyTorch extension" in made.warnings[-1]) == ([], True)


def test_what_a_recipe_needs_of_the_host_is_in_the_plan():
    no_headers = resolved(CUDA_13, {"cuda": AUTO, "wheels": [EXTENSION]}, host(python={**PYTHON, "headers": False}))
    assert [each.remedy for each in no_headers.problems] == ["Run: apt-get install -y python3.11-dev"]
    for components, problems in (([], ["component-missing"]), (["cublas"], [])):
        assert (
            ids(plan({"cuda": {**AUTO, "components": components}, "wheels": ["llama-cpp-python"]}, host())) == problems
        )


@pytest.mark.parametrize(
    ("target", "remedy"), [("sm_70", "to 12.9.2."), ("sm_130", "No release"), ("gfx90a", "No release")]
)
def test_a_target_that_the_toolkit_lacks_is_refused(target, remedy):
    made = resolved(CUDA_13, {"cuda": AUTO, "wheels": [{**EXTENSION, "gpu_targets": ["9.0a", target]}]})
    assert (ids(made), remedy in made.problems[0].remedy) == (["unsupported-gpu-arch"], True)


def test_a_recipe_that_needs_torch_is_refused_only_where_none_can_come():
    stack = {"cuda": AUTO, "wheels": [EXTENSION]}
    assert ids(plan(stack, host())) == ids(resolved({"numpy": "2.0"}, stack)) == ["torch-missing-in-build"]
    assert ids(plan({**stack, "pip": ["vllm"]}, host())) == []


def test_a_source_of_ones_own_keeps_the_key_that_it_had_without_the_recipe():
    def inputs(**wheel):
        made = plan({"wheels": [{"name": "deepspeed", "sdist": "deepspeed==0.16.0", **wheel}]}, host())
        return next(step.wanted.inputs for step in made.steps if step.component == "wheel:deepspeed")

    assert inputs() == inputs(recipe="none") == inputs(narrow_targets=True)
    assert inputs() not in (inputs(recipe="deepspeed"), inputs(narrow_targets=False))
