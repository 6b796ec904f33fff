"""What the projects of the catalog reject or ignore is known in the plan."""

import pytest

from support.planning import any_python_host, plan


def planned(name, cuda="12.6.3", python="3.11", **wheel):
    stack = {"cuda": {"version": cuda}, "python": {"version": python}, "wheels": [{"name": name, **wheel}]}
    return plan({"accept_eula": True, **stack}, any_python_host())


PADDLE = {"name": "paddlepaddle-gpu", "recipe": "paddle", "version": "3.0.0"}
ONNXRUNTIME = {"name": "onnxruntime-gpu", "recipe": "onnxruntime", "version": "1.21.0"}


@pytest.mark.parametrize(
    ("wheel", "change", "words"),
    [
        ({"name": "flash-attn"}, {"cuda": "11.6.2"}, "needs CUDA 11.7"),
        ({"name": "flash-attn"}, {"gpu_targets": ["gfx906", "gfx90a"]}, "refuses gfx906."),
        ({"name": "causal-conv1d"}, {"cuda": "11.5.2"}, "needs CUDA 11.6"),
        ({"name": "mamba-ssm"}, {"cuda": "11.5.2"}, "needs CUDA 11.6"),
        ({"name": "lmdeploy"}, {"gpu_targets": ["sm_87"]}, "does not know sm_87"),
        ({"name": "lmdeploy"}, {"python": "3.13"}, "fails on Python 3.13"),
        (
            {"name": "bitsandbytes", "version": "0.48.1"},
            {"cmake_args": ["-DCMAKE_CUDA_ARCHITECTURES=80"]},
            "overwrites",
        ),
        (PADDLE, {"gpu_targets": ["sm_90a"]}, "drops the letter of sm_90a"),
        (PADDLE, {"path": "."}, "without its repository"),
        (ONNXRUNTIME, {"cmake_args": ["-GNinja"]}, "only -D arguments"),
        (ONNXRUNTIME, {"python": "3.9"}, "needs Python 3.10"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_cause(wheel, change, words, tmp_path, monkeypatch):
    def refusals(made):
        return [each.message for each in made.problems if each.id == "refused-by-recipe"]

    monkeypatch.chdir(tmp_path)
    [refusal] = refusals(planned(**wheel, **change))
    assert words in refusal
    assert refusals(planned(**wheel)) == []


@pytest.mark.parametrize(("mpi", "lacks"), [({"method": "build", "mpi4py": False}, False), (None, True)])
def test_an_mpi_that_the_stack_builds_is_the_one_that_lmdeploy_needs(mpi, lacks):
    made = plan({"mpi": mpi, "wheels": [{"name": "lmdeploy"}]}, any_python_host())
    assert any("lacks mpicc" in each.message for each in made.problems) == lacks


def test_a_missing_program_with_no_package_is_warned_of(tmp_path):
    (tmp_path / "p.yml").write_text("sdist: p==1\nneeds: [{program: bison}]\n")
    assert "lacks bison" in str(planned("p", recipe=str(tmp_path / "p.yml")).warnings)
