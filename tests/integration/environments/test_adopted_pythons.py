"""An interpreter that is not the stack's own changes in place, and is put back."""

import pytest

from support import projects
from support.commands import execute
from support.python_site import changes
from support.stacks import problem_ids


@pytest.fixture
def python(site):
    python = projects.light_python(site.folder / "theirs")
    site.variables["gpufleet_python"] = {"interpreter": python}
    return python


def contents(python):
    files = (path for path in python.parents[1].rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path: path.read_bytes() for path in files}


def test_a_failure_and_a_rollback_put_it_back_and_staging_leaves_it_alone(site, python):
    execute(python, "-m", "pip", "install", "--no-index", site.wheel("base", "1.0"))
    site.publish("base", "2.0")
    site.publish("top", "1.0", "base>=2", code="import gone")
    site.publish("top", "2.0", "base>=2")
    site.run("apply")
    before = contents(python)

    assert "top cannot be imported" in site.run("apply", ["top==1.0"], status=1)["problems"][0]["message"]
    by_pip = [{"name": "top==1.0", "env": {"PIP_NO_BINARY": "other"}}]
    assert "top cannot be imported" in site.run("apply", by_pip, status=1)["problems"][0]["message"]
    assert "cannot be staged" in site.run("apply", ["top==2.0"], "--stage-only")["warnings"][0]
    assert contents(python) == before

    site.run("apply", ["top==2.0"])
    assert site.versions("top", "base") == ["2.0", "2.0"]
    site.server.stop()
    assert changes(site.run("rollback")) == [("pip", "rollback")]
    assert contents(python) == before


def test_a_vendors_torch_is_not_replaced_by_the_plain_one(site, python):
    vendors = "2.4.0.dev20240520+rocm6.1"
    execute(python, "-m", "pip", "install", "--no-index", site.wheel("torch", vendors))
    site.publish("torch", "2.5.0")
    site.publish("optim", "1.0", "torch>=2.5")
    by_pip = {"env": {"PIP_NO_BINARY": "other"}}

    [problem] = site.run("plan", ["optim"], status=1)["problems"]
    assert (problem["id"], "GPU vendor's build" in problem["remedy"]) == ("pip-conflict", True)
    assert problem_ids(site.run("plan", ["torch==2.5.0"], status=1)) == ["vendor-build-replaced"]
    assert problem_ids(site.run("apply", [{"name": "optim", **by_pip}], status=1)) == ["pip-conflict"]
    assert problem_ids(site.run("apply", [{"name": "torch==2.5.0", **by_pip}], status=1)) == ["vendor-build-replaced"]
    assert site.versions("torch") == [vendors]

    site.run("apply", [{"name": "torch==2.5.0", "force": True}])
    assert site.versions("torch") == ["2.5.0"]


def test_pips_target_is_passed_over_and_a_package_that_shadows_is_named(site, python):
    site.publish("top", "1.0")
    site.publish("other", "1.0")
    (site.folder / "pip.conf").write_text(f"[global]\ntarget = {site.folder}/elsewhere\n")
    site.controller.environment["PIP_CONFIG_FILE"] = str(site.folder / "pip.conf")
    declared = ["top", {"name": "other", "env": {"PIP_NO_BINARY": "x"}}]

    assert "setting target" in site.run("apply", declared)["warnings"][0]
    assert (site.versions("top", "other"), (site.folder / "elsewhere").exists()) == (["1.0", "1.0"], False)

    (site.folder / "ahead").mkdir()
    (site.folder / "ahead/top.py").touch()
    site.controller.environment["PYTHONPATH"] = str(site.folder / "ahead")
    assert f"finds {site.folder}/ahead/top.py" in site.run("verify", declared, status=1)["problems"][0]["message"]
