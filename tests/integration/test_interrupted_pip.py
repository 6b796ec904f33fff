"""kill -9 inside the real pip. The next run has to arrive at the files of a run that was not disturbed."""

import itertools
import shutil

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._runtime.session import Session
from ansible_collections.gpufleet.stack.plugins.module_utils._tools import pip as _pip
from support.commands import execute
from support.nvidia_libraries import write_wheel
from support.projects import light_python
from support.stacks import actions
from support.vendor_index import add_wheel

# Before the change to the environment that KILL_AT names, by its number or by how its description ends.
KILL_SWITCH = """
import itertools, os, sys
numbers = itertools.count()
def hook(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event in ("os.rename", "os.remove", "os.rmdir")) and str(arguments[0]).startswith(sys.prefix):
        if os.environ["KILL_AT"] == str(next(numbers)) or f"{event} {arguments[0]}".endswith(os.environ["KILL_AT"]):
            if "GPUFLEET_JOB" in os.environ:
                os.kill(os.getppid(), 9)
            os.kill(os.getpid(), 9)
if "KILL_AT" in os.environ and "pip" in sys.orig_argv:
    sys.addaudithook(hook)
"""


@pytest.fixture
def python(tmp_path):
    python = light_python(tmp_path / "environment")
    (site_of(python) / "kill_switch.py").write_text(KILL_SWITCH)
    (site_of(python) / "kill_switch.pth").write_text("import kill_switch\n")
    return python


def site_of(python):
    return next(python.parents[1].glob("lib/*/site-packages"))


def files_of(python):
    paths = (path for folder in (python.parent, site_of(python)) for path in folder.rglob("*"))
    return {str(path): path.is_file() and path.read_bytes() for path in paths if "__pycache__" not in path.parts}


def test_a_half_written_dependency_is_installed_again_and_the_package_is_ours(
    controller, local_host, file_server, python
):
    def pip(**options):
        options = {"name": "llm", "python": python, "indexes": {"url": file_server.url}, **options}
        return controller.run_module(local_host, "pip_packages", options)

    add_wheel(file_server, "base", "1.0")
    add_wheel(file_server, "llm", "1.0", requires=("base",))
    (site_of(python) / "~lder").mkdir()
    for place in ("base-1.0.dist-info/RECORD", "llm-1.0.dist-info/REQUESTED"):
        assert "killed" in pip(env={"KILL_AT": place, "PIP_NO_BINARY": "leaves-it-to-pip"})["msg"]

    result = pip()
    assert (actions(result), result["packages"]["llm"]["ours"]) == (["install"], True)
    assert all(
        f"{folder.name}/INSTALLER" in (folder / "RECORD").read_text() for folder in site_of(python).glob("*-info")
    )
    assert [path.name for path in site_of(python).glob("[.~]*")] == ["~lder"]


@pytest.mark.slow
@pytest.mark.parametrize("command", ["install 2", "install --force-reinstall 1", "uninstall --yes tiny"])
def test_a_kill_before_each_change(tmp_path, python, command):
    wheels = {}
    for version in "12":
        names = ("tiny/__init__.py", f"tiny/only{version}.py", f"space/tiny{version}/a.py", f"top{version}.py")
        files = dict.fromkeys(names, version.encode())
        files[f"tiny-{version}.dist-info/entry_points.txt"] = f"[console_scripts]\ntiny{version} = tiny:main".encode()
        wheels[version] = write_wheel(tmp_path, "tiny", version, "py3-none-any", files)
    (site_of(python) / "space").mkdir()
    (site_of(python) / "space/theirs.py").touch()
    execute(python, "-m", "pip", "install", wheels["1"])
    environment, saved = python.parents[1], shutil.copytree(python.parents[1], tmp_path / "saved", symlinks=True)
    session = Session("pip", {"prefix": str(tmp_path / "prefix"), "work_dir": str(tmp_path / "work")}, {})

    def pip(**env):
        arguments = [str(wheels.get(word, word)) for word in command.split()]
        return _pip.run(session, python, arguments, "Running pip", session.env | env, check=not env).status

    pip()
    expected = files_of(python)
    for number in itertools.count():
        shutil.rmtree(environment)
        shutil.copytree(saved, environment, symlinks=True)
        if pip(KILL_AT=str(number)) == 0:
            break
        pip()
        assert files_of(python) == expected, number
    assert number > 5
