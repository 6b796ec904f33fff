"""A small CUDA package goes from `port`, through `apply`, to its sorted test results."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support import cuda
from support.binaries import elf, sdist, wheel
from support.command_line import document, gpufleet
from support.package_index import publish

BACKEND = """
import os, subprocess, zipfile

def build_wheel(folder, settings=None):
    import runtime
    subprocess.check_call(["nvcc", "-shared", "-Xcompiler=-fPIC", "twice.cu", "-o", "libtwice.so"])
    name = "twice-1.0-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w", strict_timestamps=False) as wheel:
        wheel.write("libtwice.so", "twice/libtwice.so")
        wheel.writestr("twice/__init__.py", f"BUILT_ON = {runtime.VENDOR!r}")
        wheel.write("PKG-INFO", "twice-1.0.dist-info/METADATA")
        wheel.writestr("twice-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("twice-1.0.dist-info/RECORD", "")
    return name
"""
SOURCE = {
    "PKG-INFO": "Metadata-Version: 2.2\nName: twice\nVersion: 1.0\nRequires-Dist: runtime\n",
    "pyproject.toml": '[build-system]\nrequires = ["runtime"]\nbuild-backend = "backend"\nbackend-path = ["."]',
    "backend.py": BACKEND,
    "twice.cu": "__global__ void twice(float *x) { *x *= 2; }",
    "tests/test_twice.py": (
        "import os, pytest, twice\n"
        "def test_exits(): os._exit(1)\n"
        "def test_vendor(): assert twice.BUILT_ON == 'ppu'\n"
        "def test_close(): assert 2.1 == pytest.approx(2)\n"
    ),
}


@pytest.mark.conda
def test_a_ported_package_is_built_and_its_failures_sorted(controller, file_server, tmp_path):
    stock = wheel(tmp_path, {"runtime.py": "VENDOR = 'nvidia'"}, name="runtime", version="2.0")
    files = {"runtime.py": "VENDOR = 'ppu'", "runtime.libs/k.so": elf({".hggc_fatbin": b"code"})}
    public = publish(file_server, "public", stock, sdist(tmp_path, SOURCE, name="twice"))
    private = publish(file_server, "private", wheel(tmp_path, files, name="runtime", version="1.0+ppu1.4.2"))
    plan = tmp_path / "port.yml"
    indexes = ["--index", private, "--public-index", public]
    gpufleet(controller, "port", "twice", *indexes, "--store", controller.store, "--test", "-o", plan, status=0)

    # This Python borrows pytest from the one that runs these tests.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    site = next(tmp_path.glob("venv/lib/*/site-packages"))
    (site / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
    variables = {
        "gpufleet_prefix": tmp_path / "prefix",
        "gpufleet_work_dir": tmp_path / "work",
        "gpufleet_python": {"interpreter": tmp_path / "venv/bin/python"},
        "gpufleet_platform": {"kind": "cuda", "path": cuda.runfile_tree()},
    }
    host = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    apply = ["apply", "-i", controller.inventory({"host": host}, variables), "-e", f"@{plan}"]

    (warning,) = [each for each in document(controller, *apply)["hosts"]["host"]["warnings"] if "tests" in each]

    assert "1 passed, 2 failed, 0 skipped (1 precision, 1 silent-exit)" in warning
    report = Path(warning.rpartition(" ")[2].rstrip(".")).read_text()
    assert "Step through it:" in report
    assert "Obtained: 2.1" in report
    assert (site / "twice/libtwice.so").exists()

    strict = yaml.safe_load(plan.read_text())
    strict["gpufleet_wheels"][0]["checks"]["tests"] = {}
    plan.write_text(yaml.safe_dump(strict))
    problems = document(controller, *apply, status=1)["hosts"]["host"]["problems"]
    assert [problem["id"] for problem in problems] == ["tests-failed"]
