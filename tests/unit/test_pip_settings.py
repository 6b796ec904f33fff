import os
import sys

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._net.pip_settings import main_index, pip_settings
from support.commands import execute


@pytest.fixture
def python_without_pip(tmp_path):
    execute(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    return str(tmp_path / "venv/bin/python")


def test_pips_configuration_is_read_even_where_pip_is_not_installed(python_without_pip, tmp_path):
    (tmp_path / "pip.conf").write_text("[global]\nindex-url = https://pip.example/simple\n")
    settings = pip_settings(python_without_pip, {"PIP_CONFIG_FILE": str(tmp_path / "pip.conf")})
    assert main_index(settings) == "https://pip.example/simple"


def test_without_a_configuration_the_index_is_pips_own():
    from pip._internal.models.index import PyPI

    assert main_index(pip_settings(sys.executable, {"PIP_CONFIG_FILE": os.devnull})) == PyPI.simple_url
