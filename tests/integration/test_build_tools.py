"""Real CMake, ninja, ccache and git-lfs, and Pythons, for hosts that lack them."""

import pytest

from support.mpi import converge
from support.stacks import USER_PREFIX, actions, in_stack, problem_ids


@pytest.mark.slow
def test_a_user_gets_a_newer_cmake_and_a_ninja_under_the_prefix(host, controller):
    host.write("/usr/bin/cmake", "#!/bin/sh\necho cmake version 3.16.3\n", 0o755)
    enough = controller.run_module(host.variables("user"), "build_tool", {"name": "cmake", "requirement": ">=3.5"})
    assert (enough["changed"], enough["version"], host.exists(USER_PREFIX)) == (False, "3.16.3", False)

    converge(controller, host, "user", tools={"cmake": ">=3.24", "ninja": "any"})
    host.write("/home/user/project/CMakeLists.txt", "cmake_minimum_required(VERSION 3.24)\nproject(p C)\n", user="user")
    assert "Build files have been written" in in_stack(host, "cmake -GNinja -S project -B build", USER_PREFIX, "user")
    assert "3.16.3" in host.run("cmake --version", user="user").stdout


@pytest.mark.slow
def test_root_gets_the_distributions_ccache_and_venv_module(host, controller):
    host.run("dpkg --remove python3-venv python3.11-venv")
    refused = controller.run_module(host.variables("user"), "python_env", {})
    assert problem_ids(refused) == ["package-missing"]
    assert "sudo apt-get install -y python3.11-venv" in refused["msg"]

    converge(controller, host, tools={"ccache": "any"}, python={})
    assert in_stack(host, "readlink -f $(which ccache); python -m pip --version").split()[:2] == [
        "/usr/bin/ccache",
        "pip",
    ]


@pytest.mark.slow
def test_a_user_gets_ccache_and_git_lfs_from_conda(host, controller):
    converge(controller, host, "user", tools={"ccache": ">=4.8", "git-lfs": True})
    assert in_stack(host, "git lfs version", USER_PREFIX, "user").startswith("git-lfs/3.7.1")


@pytest.mark.slow
def test_a_python_that_the_host_lacks_comes_from_conda_and_is_repaired(host, controller):
    """The host has no conda of its own, so the controller lends its micromamba."""

    def apply():
        return controller.run_module(host.variables("user"), "python_env", {"version": "3.10"})

    installed = apply()
    assert (actions(installed), installed["version"][:5]) == (["install"], "3.10.")
    assert not apply()["changed"]
    host.run(f"rm {USER_PREFIX}/gpufleet/pythons/3.10/bin/python3.10")
    assert actions(apply()) == ["reinstall"]
    assert in_stack(host, "python -c 'import ssl, sys; print(sys.version_info[1])'", USER_PREFIX, "user") == "10"
