import sys
from pathlib import Path

import pytest
import yaml

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._build.large_files import require_fetched
from ansible_collections.gpufleet.stack.plugins.module_utils._runtime.session import Session
from support.commands import execute
from support.nvidia_libraries import write_wheel
from support.planning import ROOMY, facts, plan

ROOT = Path(__file__).parents[2]
PRESETS = ["tensorrt-llm-0.11", "tensorrt-llm-0.16", "tensorrt-llm-1.2"]
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"


class Answers(dict):
    """The same answer to whatever the probe was asked."""

    def __init__(self, answer):
        self.answer = answer

    def __missing__(self, question):
        return self.answer(question)

    def get(self, question, default=None):
        return self[question]


def python(name):
    if not name:
        return None
    version = f"{name}.9" if name.startswith("3.") else "3.10.9"
    described = {
        "version": version,
        "executable": f"/usr/bin/python{name}",
        "conda_mpi": [],
        "read_only": False,
        "torch": None,
        "torch_build": None,
        "abi": "cp3",
        "site_packages": "/lib",
    }
    return described | {"pip": True, "ensurepip": True, "writable": True, "headers": True, "externally_managed": False}


def host(**changes):
    commands = Answers(lambda question: {"status": 127, "output": ""})
    paths = Answers(lambda path: ROOMY | {"path": path or "/work", "real_path": path or "/work"})
    answers = {"interpreters": Answers(python), "commands": commands, "programs": Answers(lambda name: None)}
    return facts(paths=paths, **answers, **changes)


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
        ("0.16", {}, {"gpus": gpu("sm_70")}, "unsupported-gpu-arch"),
        ("0.16", {"accept_eula": False}, {}, "eula-not-accepted"),
        ("0.16", {"tensorrt": None}, {}, "component-missing"),
        ("0.16", {"wheels": [{"name": "tensorrt_llm", "cmake_args": ["-DA=$(id)"]}]}, {}, "refused-by-recipe"),
    ],
)
def test_a_preset_that_cannot_work_is_refused(preset, variables, on, problem):
    made = plan({"preset": f"tensorrt-llm-{preset}", "accept_eula": True, **variables}, host(**on))
    assert {each.id.removeprefix("torch-") for each in made.problems} == {problem}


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
    return {step.module: step.pip_constraints for step in limited}


@pytest.mark.parametrize(
    ("preset", "variables", "expected"),
    [
        ("0.11", {}, {"pip_packages": ["cuda-python<13", "pynvml<12"]}),
        (
            "0.11",
            {"pip": ["TensorRT-LLM==0.11.0.dev2024061800", "pynvml==12.0.0"]},
            {"pip_packages": ["cuda-python<13"]},
        ),
        ("0.11", {"pip": ["tensorrt_llm==0.17.0"]}, {}),
        ("0.16", {}, {"build_wheel": ["cuda-python<13"]}),
        ("1.2", {}, {}),
    ],
)
def test_constraints_hold_for_that_release_and_yield_to_what_is_declared(preset, variables, expected):
    assert limits(preset, **variables) == expected


def test_any_pip_of_the_step_obeys_the_constraints(tmp_path):
    for version in ("12.9", "13.0"):
        write_wheel(tmp_path, "cuda_python", version, "py3-none-any", {"cuda.py": b""}, "")
    session = Session("test", {"work_dir": str(tmp_path / "work")}, {"pip_constraints": ["cuda-python<13"]})
    pip = [sys.executable, "-m", "pip", "download", "--no-index", f"--find-links={tmp_path}", "--dest=got"]
    execute(*pip, "cuda-python", env=session.env, cwd=tmp_path)
    assert [path.name for path in (tmp_path / "got").iterdir()] == ["cuda_python-12.9-py3-none-any.whl"]
