import os
import shlex
import subprocess
import sys
from textwrap import dedent

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._build.package_tests import run as _run
from ansible_collections.gpufleet.stack.plugins.module_utils._build.package_tests import text as _text
from ansible_collections.gpufleet.stack.plugins.module_utils._runtime.session import Session
from support.roots import write_files

CRASHING = """
import ctypes, os, pathlib

spoiled = []

def test_before():
    spoiled.append(True)

def test_only_after_another():
    if spoiled:
        os._exit(0)

def test_segfault():
    with pathlib.Path(os.environ["KERNEL_LOG"]).open("a") as log:
        print(f"[{os.getpid()}] NVRM: Xid 31", file=log)
    print("launching the kernel")
    ctypes.string_at(0)

def test_after():
    pass
"""


@pytest.fixture
def run_tests(tmp_path):
    """Runs the tests of a source tree whose package is installed with a compiled module that the tree lacks."""
    write_files(
        tmp_path,
        {
            "installed/demo/__init__.py": "from demo import _C",
            "installed/demo/_C.py": "",
            "source/demo/__init__.py": "from demo import _C",
            "bin/dmesg": '#!/bin/sh\nexec cat "$KERNEL_LOG"',
            "kernel.log": "[0] booted\n",
        },
    )
    (tmp_path / "bin/dmesg").chmod(0o755)
    env = {
        "PATH": f"{tmp_path / 'bin'}:{os.defpath}",
        "PYTHONPATH": f"{tmp_path / 'source'}:{tmp_path / 'installed'}",
        "KERNEL_LOG": str(tmp_path / "kernel.log"),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }

    def run(files, **options):
        write_files(tmp_path / "source", {name: dedent(text) for name, text in files.items()})
        session = Session("tests", {"work_dir": str(tmp_path / "work")}, {})
        return _run.run(session, sys.executable, tmp_path / "source", tmp_path / "copy", env, **options)

    return run


def failures(results):
    return {failure["test"]: {**failure, **kind} for kind in results["classes"] for failure in kind["failures"]}


def test_sorts_failures_of_the_installed_package(run_tests):
    results = run_tests(
        {
            "pytest.ini": "[pytest]\naddopts = -x --cov=demo\npythonpath = .",
            "conftest.py": "import pytest\n@pytest.fixture\ndef size(): return 3",
            "tests/__init__.py": "",
            "tests/helpers.py": "VALUE = 1.0",
            "tests/test_gone.py": "from demo import renamed",
            "tests/test_all.py": """
                import ctypes, pytest, demo
                from tests.helpers import VALUE
                def test_passes(size): assert "installed" in demo.__file__
                def test_skips(): pytest.skip("no GPU")
                @pytest.mark.parametrize("value", [1.1, 1.2])
                def test_close(value): assert value == pytest.approx(VALUE)
                def test_library(): ctypes.CDLL("libkernels.so.1")
                def test_triton(): import triton.language
                def test_blas(): raise RuntimeError("CUDA error: CUBLAS_STATUS_NOT_SUPPORTED when calling cublasGemmEx")
                def test_wrong():
                    allclose = "import triton"
                    assert 1 == 2
            """,
        }
    )
    assert _text.summary(results) == (
        "1 passed, 7 failed, 1 skipped (2 precision, 1 triton, 1 vendor-library, 1 missing-so, 1 import-error, 1 other)"
    )
    assert "Obtained: 1.2" in failures(results)["tests/test_all.py::test_close[1.2]"]["message"]
    assert failures(results)["tests/test_gone.py"]["id"] == "import-error"


def test_a_crash_is_run_again_alone_and_the_rest_still_run(run_tests):
    results = run_tests({"tests/test_crash.py": CRASHING, "tests/test_import.py": "import os\nos.abort()"})
    assert _text.summary(results) == "2 passed, 3 failed, 0 skipped (3 silent-exit)"
    found = failures(results)
    crash = found["tests/test_crash.py::test_segfault"]
    assert (crash["alone"], "SIGSEGV" in crash["message"]) == (True, True)
    assert "Segmentation fault" in crash["trace"]
    assert "in test_segfault" in crash["trace"]
    assert "pluggy" not in crash["trace"]
    assert "launching the kernel" in crash["output"]
    assert [line.partition(" ")[2] for line in crash["dmesg"]] == ["NVRM: Xid 31"]
    assert found["tests/test_crash.py::test_only_after_another"]["alone"] is False
    assert "SIGABRT" in found["tests/test_import.py"]["message"]

    stepped = subprocess.run(crash["step_through"], shell=True, input="quit\n", capture_output=True, text=True)
    assert "test_segfault()" in stepped.stdout
    assert "--trace" in shlex.split(crash["step_through"])


def test_a_hang_and_a_lost_gpu_context_spoil_no_other_test(run_tests):
    tests = """
        import time
        lost = []
        def test_hangs(): time.sleep(600)
        def test_faults():
            lost.append(True)
            raise RuntimeError("CUDA error: an illegal memory access was encountered")
        def test_after(): assert not lost
    """
    results = run_tests({"unit/test_gpu.py": tests}, paths=["unit/"], timeout=4)
    assert _text.summary(results) == "1 passed, 2 failed, 0 skipped (1 timeout, 1 other)"
    assert "in test_hangs" in failures(results)["unit/test_gpu.py::test_hangs"]["trace"]


@pytest.mark.parametrize(
    ("conftest", "expected"),
    [
        ("import absent_package", "0 passed, 1 failed, 0 skipped (1 import-error)"),
        ("import atexit, os\natexit.register(os.abort)", "1 passed, 1 failed, 0 skipped (1 silent-exit)"),
    ],
)
def test_a_failure_outside_every_test_counts(run_tests, conftest, expected):
    results = run_tests({"demo/tests/conftest.py": conftest, "demo/tests/test_a.py": "def test_a(): import demo._C"})
    assert _text.summary(results) == expected


@pytest.mark.parametrize(
    ("files", "paths"),
    [({}, []), ({}, ["tests"]), ({}, ["../installed"]), ({}, ["."]), ({"tests/readme.txt": ""}, [])],
)
def test_no_tests_is_never_a_pass(run_tests, files, paths):
    with pytest.raises(StackError) as error:
        run_tests(files, paths=paths)
    assert error.value.id == "tests-missing"


def test_an_argument_that_pytest_refuses_is_named(run_tests):
    with pytest.raises(StackError, match="unrecognized arguments: --no-such-flag"):
        run_tests({"demo/tests/test_a.py": "def test_a(): pass"}, args=["--no-such-flag"])
