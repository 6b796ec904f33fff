"""The real pip, on indexes of tiny wheels."""

import pytest

from support.commands import execute
from support.projects import light_python
from support.servers import FileServer
from support.stacks import actions, problem_ids
from support.vendor_index import add_wheel


@pytest.fixture
def python(tmp_path):
    return light_python(tmp_path / "environment")


@pytest.fixture
def pip(controller, local_host, file_server, python):
    def run(*packages, check=False, **options):
        options = {"packages": list(packages), "python": python, "indexes": {"url": file_server.url}, **options}
        return controller.run_module(local_host, "pip_packages", options, check)

    return run


def version(python, module):
    return execute(python, "-Ic", f"import {module}; print({module}.__version__)").strip()


@pytest.mark.covers("pip_packages")
def test_a_private_index_previews_and_nothing_moving_unasked(pip, python, file_server, tmp_path):
    add_wheel(file_server, "base", "1.0")
    (tmp_path / "private").mkdir()
    with FileServer(tmp_path / "private", auth=("user", "index-secret")) as private:
        add_wheel(private, "llm", "0.11.0", requires=("base",))
        add_wheel(private, "llm", "0.12.0.dev1")
        extra = {"extra_index_url": private.url.replace("://", "://user:index-secret@")}
        assert problem_ids(pip("llm")) == ["package-unavailable"]
        assert actions(pip("LLM", check=True, **extra)) == ["install"]
        assert not (tmp_path / "prefix").exists()

        result = pip("LLM", **extra)
        assert (version(python, "llm"), version(python, "base")) == ("0.11.0", "1.0")
        assert "index-secret" not in execute("sh", "-c", f"cat {tmp_path}/prefix/gpufleet/[lr]*s/*.*") + str(result)
        assert not pip("llm>=0.10", pre=True, **extra)["changed"]
        assert actions(pip("llm>0.11", pre=True, **extra)) == ["install"]
        assert version(python, "llm") == "0.12.0.dev1"


@pytest.mark.slow
def test_drift_is_repaired_at_the_same_version_and_an_upgrade_by_pip_is_no_drift(pip, python, file_server):
    add_wheel(file_server, "first", "1.0")
    pip("first")
    add_wheel(file_server, "first", "2.0")
    next(python.parents[1].glob("lib/*/site-packages/first/__init__.py")).write_text("broken(")
    assert actions(pip("first")) == ["repair"]
    assert version(python, "first") == "1.0"
    for lost in ("first-*/RECORD", "first*"):
        execute("rm", "-r", *python.parents[1].glob(f"lib/*/site-packages/{lost}"))
        assert actions(pip("first")) == ["repair"]
        assert version(python, "first") == "1.0"

    add_wheel(file_server, "second", "1.0", requires=("first>=2",))
    assert actions(pip("second")) == ["install"]
    unchanged = pip("first", "second")
    assert (unchanged["changed"], unchanged["packages"]["first"]["version"]) == (False, "2.0")
    assert problem_ids(pip("first==1.0", "second")) == ["pip-conflict"]


def test_a_failed_import_is_a_failure_and_only_our_packages_are_removed(pip, python, file_server):
    execute(python, "-m", "pip", "install", "--no-index", add_wheel(file_server, "theirs", "1.0"))
    add_wheel(file_server, "ours", "1.0")
    failed = pip("theirs", "ours", imports=["theirs.kernels"])
    assert failed["failed"]
    assert "No module named 'theirs.kernels'" in failed["msg"]

    pip("theirs", "ours")
    assert problem_ids(pip("theirs", "ours", state="absent")) == ["not-ours"]
    assert actions(pip("ours", state="absent")) == ["remove"]
    assert [path.name for path in python.parents[1].glob("lib/*/site-packages/*-info")] == ["theirs-1.0.dist-info"]
