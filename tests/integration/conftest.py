import contextlib
import os
import sys

import pytest

from support import tiers
from support.hosts import Host
from support.playbooks import Controller
from support.python_site import PythonSite


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Holds a test to its mark `covers`."""
    yield
    claimed = {module for mark in item.iter_markers("covers") for module in mark.args}
    if claimed:
        assert tiers.running == "base", "a test that covers a module must be in the base tier"
        assert claimed <= item.funcargs["controller"].modules_run()


@pytest.fixture
def make_host():
    with contextlib.ExitStack() as hosts:
        yield lambda **options: hosts.enter_context(Host(**options))


@pytest.fixture
def host(make_host):
    return make_host(release=12)


@pytest.fixture(scope="session")
def payloads(tmp_path_factory):
    """A folder that all workers of one test run share."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "payloads"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def controller(tmp_path_factory, payloads):
    with contextlib.closing(Controller(tmp_path_factory.mktemp("controller"), payloads)) as controller:
        yield controller


@pytest.fixture
def local_host(tmp_path):
    """This machine's variables, for work that stays in the test's own folder."""
    return {
        "ansible_connection": "local",
        "ansible_python_interpreter": sys.executable,
        "ansible_remote_tmp": tmp_path / "ansible",
        "gpufleet_prefix": tmp_path / "prefix",
        "gpufleet_work_dir": tmp_path / "work",
    }


@pytest.fixture
def prefix(local_host):
    return local_host["gpufleet_prefix"]


@pytest.fixture
def site(controller, local_host, file_server, tmp_path):
    return PythonSite(controller, local_host, file_server, tmp_path)
