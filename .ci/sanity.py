"""Runs `ansible-test sanity` on the collection as Galaxy would get it. Arguments go to ansible-test."""

from __future__ import annotations

import ast
import importlib.resources
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from ansible.release import __version__ as ansible_version

REPOSITORY = Path(__file__).resolve().parents[1]
HOME = Path(sys.prefix) / "sanity"
"""ansible-test keeps a venv for each of its tests in the home folder."""

_GET_PIP = """\
import subprocess, sys
wanted = [word for word in sys.argv[1:] if not word.startswith("--no-")]
sys.exit(subprocess.call([{python!r}, "-m", "pip", "--python", sys.executable, "install", "--quiet", *wanted]))
"""


def prepare_home() -> None:
    """Unless its cache has get-pip.py, ansible-test downloads that from its own site. Ours uses the package index."""
    source = (importlib.resources.files("ansible_test") / "_internal/python_requirements.py").read_text()
    versions = re.findall(r"\bpip='([\d.]+)'", source)
    if not versions:
        raise SystemExit("Cannot tell which pip this ansible-test wants. Adapt .ci/sanity.py.")
    for version in versions:
        script = HOME / f".ansible/test/cache/get_pip_{version.replace('.', '_')}.py"
        write(script, _GET_PIP.format(python=sys.executable))
    # It also hides the PIP_* variables from pip.
    listed = subprocess.check_output([sys.executable, "-m", "pip", "config", "list"], text=True)
    found = re.findall(r"^(global|:env:)\.([\w-]+)=(.*)$", listed, re.MULTILINE)
    settings = {name: ast.literal_eval(value) for _, name, value in sorted(found, reverse=True)}
    lines = (f"{name} = {' '.join(value.split())}\n" for name, value in settings.items())
    write(HOME / ".config/pip/pip.conf", "[global]\n" + "".join(lines))


def unpack_collection(folder: Path) -> Path:
    subprocess.run(["ansible-galaxy", "collection", "build", "--output-path", folder, REPOSITORY], check=True)
    collection = folder / "ansible_collections/gpufleet/stack"
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(collection)
    # ansible-test wants a file for each release of ansible-core. Ours is the same for all.
    series = ".".join(ansible_version.split(".")[:2])
    write(collection / f"tests/sanity/ignore-{series}.txt", (REPOSITORY / "tests/sanity/ignore.txt").read_text())
    return collection


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def main() -> int:
    HOME.mkdir(mode=0o700, exist_ok=True)  # An index's address may hold a password.
    prepare_home()
    with tempfile.TemporaryDirectory() as folder:
        collection = unpack_collection(Path(folder))
        python = "{}.{}".format(*sys.version_info)
        # Our asserts only narrow types for mypy, so it does no harm if Python's -O drops them.
        command = ["ansible-test", "sanity", "--local", "--python", python, "--skip-test", "no-assert", *sys.argv[1:]]
        return subprocess.call(command, cwd=collection, env={**os.environ, "HOME": str(HOME)})


if __name__ == "__main__":
    sys.exit(main())
