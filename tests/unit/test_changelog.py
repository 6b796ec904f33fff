import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def antsibull_changelog(*arguments, cwd):
    command = [sys.executable, "-m", "antsibull_changelog", *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def collection(tmp_path):
    shutil.copy(ROOT / "galaxy.yml", tmp_path)
    shutil.copytree(ROOT / "changelogs", tmp_path / "changelogs")
    return tmp_path


def test_the_fragments_are_valid(collection):
    antsibull_changelog("lint", cwd=collection)


def test_the_changelog_is_current(collection):
    antsibull_changelog("generate", cwd=collection)
    generated = (collection / "CHANGELOG.md").read_bytes()
    assert (ROOT / "CHANGELOG.md").read_bytes() == generated, "run: antsibull-changelog generate"
