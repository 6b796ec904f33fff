"""Small projects that build in a moment, and what a test needs around a build."""

import importlib.util
import shutil
import sys
from pathlib import Path

from support import conda, tiers
from support.cache import cached
from support.commands import execute
from support.roots import write_files

BACKEND = Path(__file__).parent / "scripts" / "tiny_backend.py"
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "tiny_backend"\nbackend-path = ["."]\n'
MODULE = """\
import ctypes, os
answer = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libanswer.so")).answer
"""
KERNEL = "__global__ void twice(float *x) { x[threadIdx.x] *= 2; }\n"
# Makes PYTHON on a test host, with the distribution's pip unpacked: far cheaper than a venv that installs it.
LIGHT_PYTHON = """
python3 -m venv --without-pip /opt/env
cd /opt/env/lib/python3*/site-packages
python3 -m zipfile -e /usr/share/python-wheels/pip-*.whl .
"""
PYTHON = "/opt/env/bin/python"


def c_source(answer: int) -> str:
    return f"#ifndef MORE\n#define MORE 0\n#endif\nint answer(void) {{ return {answer} + MORE; }}\n"


def files(name: str = "tiny", version: str = "1.0", answer: int = 42, requires: str = "") -> dict[str, str]:
    """`NAME.answer()` returns `answer`, plus the macro MORE. A `kernel.cu` is compiled, and a `before.sh` run."""
    return {
        "pyproject.toml": PYPROJECT,
        "tiny_backend.py": BACKEND.read_text(),
        "project.txt": f"{name} {version} {requires}\n",
        "answer.c": c_source(answer),
        f"{name}/__init__.py": MODULE,
    }


def write(folder: Path, more: dict[str, str] | None = None, **options) -> Path:
    write_files(folder, files(**options) | (more or {}))
    return folder


def sdist(folder: Path, name: str = "tiny", version: str = "1.0", **options) -> Path:
    write(folder / f"{name}-{version}", name=name, version=version, **options)
    return Path(shutil.make_archive(str(folder / f"{name}-{version}"), "gztar", folder, f"{name}-{version}"))


class Journal:
    """The builds that really ran. Pass `env` to the build."""

    def __init__(self, path: Path, seen_as: str | None = None):
        self.path = path
        self.hold = path.with_name(f"{path.name}.hold")
        self.env = {"JOURNAL": seen_as or str(path)}
        path.touch()
        path.chmod(0o666)

    def builds(self, name: str | None = None) -> list[tuple[str, int]]:
        """The host and the process of each."""
        rows = map(str.split, self.path.read_text().splitlines())
        return [(host, int(pid)) for project, host, pid in rows if name in (None, project)]


def light_python(folder: Path) -> Path:
    """A new environment with the tests' own pip, which takes far less time than installing one."""
    execute(sys.executable, "-m", "venv", "--without-pip", folder)
    (folder / "borrowed").mkdir()
    (folder / "borrowed/pip").symlink_to(Path(importlib.util.find_spec("pip").origin).parent)
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(f"{folder}/borrowed\n")
    return folder / "bin" / "python"


def answer_of(python: Path, name: str = "tiny") -> int:
    return int(execute(python, "-Ic", f"import {name}; print({name}.answer())"))


def build_tools() -> Path:
    """A folder with ccache and git-lfs, and nothing else."""

    def install(folder: Path) -> None:
        conda.create(folder / "conda", "ccache", "git-lfs")
        (folder / "bin").mkdir()
        for name in ("ccache", "git-lfs"):
            (folder / "bin" / name).symlink_to(folder / "conda" / "bin" / name)

    tiers.require("conda", "ccache and git-lfs from conda-forge")
    return cached("ccache-and-git-lfs", install) / "bin"
