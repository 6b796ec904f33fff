import sys
from pathlib import Path

import pytest
import yaml

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._build.downloads import finding
from ansible_collections.gpufleet.stack.plugins.module_utils._build.large_files import require_fetched
from ansible_collections.gpufleet.stack.plugins.module_utils._facts.distributions import name_of
from ansible_collections.gpufleet.stack.plugins.module_utils._runtime.session import Session
from support.commands import execute
from support.nvidia_libraries import write_wheel
from support.planning import any_python_host as host
from support.planning import plan
from support.roots import write_files

ROOT = Path(__file__).parents[2]
PRESETS = ["tensorrt-llm-0.11", "tensorrt-llm-0.16", "tensorrt-llm-1.2"]
UNIMPORTABLE = {"cuda-python", "pynvml", "transformers"}  # With their newest releases, 0.11 cannot be imported.
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"


def gpu(arch):
    return [{"vendor": "nvidia", "arch": arch, "name": "GPU"}]


def versions(made):
    assert made.problems == []
    return {step.component: step.change.after for step in made.steps if step.change}


@pytest.mark.parametrize("inventory", [*(f"inventories/{name}" for name in PRESETS), "examples/image"])
def test_each_example_inventory_plans_without_a_problem(inventory):
    variables = yaml.safe_load((ROOT / inventory / "hosts.yml").read_text())["all"]["vars"]
    declared = {name[9:]: value for name, value in variables.items() if name.startswith("gpufleet_")}
    made = plan({"accept_eula": True, **declared}, host(driver={"version": "590.44.01"}, gpus=gpu("sm_80")))
    assert "mpi4py" in versions(made)
    assert made.warnings == []


def test_0_16_has_the_stack_of_its_base_image():
    expected = {"cuda": "12.6.3", "cudnn": "9.5.1.17", "nccl": "2.23.4", "cublas": "12.6.4.1", "tensorrt": "10.7.0.23"}
    planned = versions(plan({"preset": "tensorrt-llm-0.16", "accept_eula": True}, host()))
    assert planned.items() >= (expected | {"wheel:tensorrt-llm": "0.16.0"}).items()


@pytest.mark.parametrize(
    ("preset", "variables", "on", "problem"),
    [
        ("0.11", {"python": {"version": "3.12"}}, {}, "wrong-python"),
        ("0.16", {"python": {"version": "3.9"}}, {}, "wrong-python"),
        ("1.2", {"python": {"version": "3.11"}}, {}, "wrong-python"),
        ("0.11", {}, {"driver": {"version": "470.256.02"}}, "driver-too-old"),
        ("0.16", {}, {"driver": {"version": "470.256.02"}}, "driver-too-old"),
        ("1.2", {}, {"driver": {"version": "570.124.06"}}, "driver-too-old"),
        ("0.11", {}, {"gpus": gpu("sm_120")}, "unsupported-gpu-arch"),
        ("0.16", {"accept_eula": False}, {}, "eula-not-accepted"),
        ("0.16", {"tensorrt": None}, {}, "component-missing"),
        ("0.16", {"wheels": [{"name": "tensorrt_llm", "cmake_args": ["-DA=$(id)"]}]}, {}, "refused-by-recipe"),
    ],
)
def test_a_preset_that_cannot_work_is_refused(preset, variables, on, problem):
    made = plan({"preset": f"tensorrt-llm-{preset}", "accept_eula": True, **variables}, host(**on))
    assert {each.id.removeprefix("torch-") for each in made.problems} == {problem}


def from_source(version="0.16.0", cuda="12.8.1", on=None, **wheel):
    wheels = [{"name": "tensorrt_llm", "version": version, **wheel}]
    stack = {"cuda": {"version": cuda}, "tensorrt": {"version": "10.7.0.23"}, "mpi": {}, "wheels": wheels}
    return plan({"accept_eula": True, "packages": ["git"], **stack}, on or host())


@pytest.mark.parametrize(
    ("wheel", "words"),
    [
        ({"gpu_targets": ["sm_80", "sm_90a", "sm_100", "sm_120"]}, "cannot be built for sm_90a, sm_100, sm_120."),
        ({"gpu_targets": ["7.0+PTX"]}, "no longer supports sm_70"),
        ({"on": host(gpus=gpu("sm_120"), driver={"version": "590.44.01"})}, "cannot be built for sm_120."),
        ({"cmake_args": ["-DCMAKE_CUDA_ARCHITECTURES=80;90"]}, "hands -DCMAKE_CUDA_ARCHITECTURES=80;90 to a shell"),
        ({"cmake_args": ["-GNinja"]}, "only -D arguments"),
        ({"cmake_args": ["-DENABLE_UCX=ON"]}, "might ignore -DENABLE_UCX=ON"),
    ],
)
def test_what_the_sources_own_build_would_reject_is_a_problem_of_the_plan(wheel, words):
    [problem] = (each for each in from_source(**wheel).problems if each.id == "refused-by-recipe")
    assert words in problem.message


def test_the_preset_is_refused_on_a_gpu_that_its_release_dropped():
    made = plan({"preset": "tensorrt-llm-0.16", "accept_eula": True}, host(gpus=gpu("sm_70")))
    assert {each.id.removeprefix("torch-") for each in made.problems} == {"unsupported-gpu-arch", "refused-by-recipe"}


def test_what_it_takes_is_not():
    made = from_source(gpu_targets=["sm_80", "sm_90+PTX"], cmake_args=["-DFAST_BUILD=ON", "--nvtx"])
    assert (made.problems, made.warnings) == ([], [])


def test_a_later_release_is_warned_of_with_its_conan_server():
    made = from_source("0.19.0", gpu_targets=["sm_120"])
    assert made.problems == []
    assert all(words in " ".join(made.warnings) for words in ("may not fit 0.19.0", "Conan"))


def test_the_googletest_that_it_clones_is_declared():
    [download] = finding.find(from_source().steps[-1].build, ROOT / "tests/fixtures/tensorrt_llm", "x86_64")
    assert (download.upstream, download.source.ref) == ("https://github.com/google/googletest.git", "v1.15.2")


@pytest.mark.parametrize(
    ("toolkit", "lacks"),
    [
        ({"method": "pip", "version": "13.0.1", "components": ["all"]}, True),
        ({"method": "conda", "version": "12.6.3", "components": ["cuda-nvrtc-dev"]}, True),
        ({"method": "conda", "version": "12.6.3", "components": ["cuda-nvrtc-static"]}, False),
        ({"method": "redist", "version": "12.6.3", "components": ["cuda_nvrtc"]}, False),
    ],
)
def test_the_build_needs_the_static_nvrtc(toolkit, lacks):
    made = plan({"accept_eula": True, "cuda": toolkit, "wheels": [{"name": "tensorrt_llm"}]}, host())
    assert any("needs nvrtc_static" in each.message for each in made.problems) == lacks


def test_the_build_needs_pythons_headers():
    [problem] = (each for each in from_source(on=host(headers=False)).problems if "tensorrt-llm" in each.message)
    assert "Python's headers" in problem.message


def test_only_pointers_that_a_build_may_need_are_refused(tmp_path):
    for name in ("logo.png", "tests/model.onnx", "cpp/lib.a"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(POINTER)
    (tmp_path / "README").write_text(f"A pointer looks like this:\n{POINTER}")

    require_fetched(tmp_path, ["README", "logo.png", "tests/model.onnx"])
    with pytest.raises(StackError, match=r"in place of cpp/lib\.a\."):
        require_fetched(tmp_path, ["README", "cpp/lib.a"])


def limits(preset, **variables):
    made = plan({"preset": f"tensorrt-llm-{preset}", "accept_eula": True, **variables}, host())
    assert made.problems == []
    limited = (step for step in made.steps if step.pip_constraints)
    return {step.module: {name_of(text) for text in step.downloads.pip[0].of_preset} & UNIMPORTABLE for step in limited}


@pytest.mark.parametrize(
    ("preset", "variables", "expected"),
    [
        ("0.11", {}, {"pip_packages": UNIMPORTABLE}),
        (
            "0.11",
            {"pip": ["TensorRT-LLM==0.11.0.dev2024061800", "pynvml==12.0.0"]},
            {"pip_packages": {"cuda-python", "transformers"}},
        ),
        ("0.11", {"pip": ["tensorrt_llm==0.17.0"]}, {}),
        ("0.16", {}, {"build_wheel": {"cuda-python", "pynvml"}}),
        ("1.2", {}, {}),
    ],
)
def test_constraints_hold_for_that_release_and_yield_to_what_is_declared(preset, variables, expected):
    assert limits(preset, **variables) == expected


@pytest.mark.parametrize(("vendors", "expected"), [("", "12.9"), ("cuda-python===13.0\n", "13.0")])
def test_any_pip_of_the_step_obeys_the_constraints_but_for_a_vendors_builds(tmp_path, vendors, expected):
    write_files(tmp_path, {"prefix/gpufleet/vendor-constraints.txt": vendors})
    for version in ("12.9", "13.0"):
        write_wheel(tmp_path, "cuda_python", version, "py3-none-any", {"cuda.py": b""}, "")
    folders = {"work_dir": str(tmp_path / "work"), "prefix": str(tmp_path / "prefix")}
    session = Session("test", folders, {"pip_constraints": ["cuda-python<13"]})
    pip = [sys.executable, "-m", "pip", "download", "--no-index", f"--find-links={tmp_path}", "--dest=got"]
    execute(*pip, "cuda-python", env=session.env, cwd=tmp_path)
    assert [path.name for path in (tmp_path / "got").iterdir()] == [f"cuda_python-{expected}-py3-none-any.whl"]
