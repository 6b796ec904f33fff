import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.command_line import document, gpufleet
from support.roots import write_files

PROJECT = {
    "pyproject.toml": '[project]\nname = "scale"\nversion = "1.0"',
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.18)
        project(scale C)
        add_library(scale SHARED scale.c other.c)
        install(TARGETS scale DESTINATION .)
    """,
    "scale.c": '#include "factor.h"\nint scale(int x) { return FACTOR * x; }\n',
    "factor.h": "#define FACTOR 2 oops\n",
    "other.c": "int other;\n",
    "scale/__init__.py": "import ctypes\nscale = ctypes.CDLL(__path__[0] + '/libscale.so').scale\n",
    "pack.py": (
        "import sys, zipfile\n"
        "with zipfile.ZipFile(sys.argv[2] + '/scale-1.0-py3-none-any.whl', 'w') as wheel:\n"
        "    wheel.write('scale/__init__.py')\n"
        "    wheel.write(sys.argv[1] + '/libscale.so', 'scale/libscale.so')\n"
        "    wheel.writestr('scale-1.0.dist-info/METADATA', 'Metadata-Version: 2.1\\nName: scale\\nVersion: 1.0\\n')\n"
        "    wheel.writestr('scale-1.0.dist-info/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n')\n"
        "    wheel.writestr('scale-1.0.dist-info/RECORD', '')\n"
    ),
    "recipe.yml": """
        uses: []
        steps: [cmake, run: ["{python}", pack.py, "{install}", "{output}"]]
    """,
    "tests/test_scale.py": (
        "import ctypes, pytest, scale\n"
        "def test_triples(): assert scale.scale(2) == pytest.approx(6)\n"
        "def test_crashes(): ctypes.string_at(0)\n"
    ),
}


@pytest.fixture
def python(tmp_path):
    """A Python that borrows this one's packages, so that pytest need not be installed."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    site = next(tmp_path.glob("venv/lib/*/site-packages"))
    (site / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
    return tmp_path / "venv/bin/python"


@pytest.mark.tools
def test_the_porters_loop(controller, tmp_path, python):
    source = tmp_path / "checkout"
    write_files(source, PROJECT)
    build = ["build", source, "--recipe", source / "recipe.yml", "--python", python, "--work-dir", tmp_path / "work"]
    build += ["--env", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1", "--env", "FLAVOUR=a {{ b }}"]

    failed = gpufleet(controller, *build, status=1).stdout
    assert "oops" in failed
    assert "--shell" in failed

    shell = gpufleet(controller, *build, "--shell", input='echo "$FLAVOUR $PWD"; exit 7\n', status=7)
    flavour, _, folder = shell.stdout.strip().rpartition(" ")
    assert (flavour, Path(folder, "scale.c").exists()) == ("a {{ b }}", True)

    (source / "factor.h").write_text("#define FACTOR 2\n")
    first = document(controller, *build, "--test", status=1)
    assert (first["built"], first["wheel"]) == (True, str(controller.folder / "dist/scale-1.0-py3-none-any.whl"))
    assert {kind["id"]: kind["count"] for kind in first["tests"]["classes"]} == {"precision": 1, "silent-exit": 1}
    untouched = next(Path(first["tree"]).glob("build/**/other.c.o"))
    compiled_at = untouched.stat().st_mtime_ns

    # As when a file is restored from a backup: its contents change, and its time goes back.
    (source / "factor.h").write_text("#define FACTOR 3\n")
    os.utime(source / "factor.h", (1, 1))
    text = gpufleet(controller, *build, "--test", "--", "-k", "triples", status=0).stdout
    assert "Tests: 1 passed, 0 failed" in text
    assert untouched.stat().st_mtime_ns == compiled_at

    assert not list(tmp_path.glob("venv/lib/*/site-packages/scale*"))
    assert sorted(str(path.relative_to(source)) for path in source.rglob("*") if path.is_file()) == sorted(PROJECT)


@pytest.mark.parametrize(
    "arguments",
    [["./absent"], ["a", "b"], ["a", "--shell", "--test"], ["a", "--env", "NAME"], ["a>=1"], ["gone.tar.gz"]],
)
def test_bad_usage(controller, arguments):
    assert json.loads(gpufleet(controller, "build", "--json", *arguments, status=2).stdout)["problems"]
