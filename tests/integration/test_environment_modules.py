"""`environment_modules`, against the real Environment Modules and the real Lmod."""

import json

import pytest

from support import platforms
from support.playbooks import REPOSITORY

LOAD = """
import json, os, sys
sys.path.insert(0, "/src")
from plugins.module_utils._facts import site_environment
from plugins.module_utils._base.errors import StackError
try:
    print(json.dumps(site_environment.load(os.environ, None, json.load(sys.stdin))))
except StackError as error:
    print(json.dumps({"error": error.id, "message": str(error)}))
"""


@pytest.mark.parametrize("system", ["modules", "lmod"])
def test_modules_load_and_unload_outside_a_login_shell(make_host, system):
    host = platforms.hip_host(make_host, binds={REPOSITORY / "plugins": "/src/plugins"})
    platforms.use_module_system(host, system)
    for version in ("3.3", "3.5"):
        platforms.add_rocm_module(host, f"compiler/rocm/{version}", f"/site/rocm-{version}")
    platforms.add_modulefile(host, "compiler/cmake/3.15.6", 'setenv ODD {a "b" $c; `d`}')
    host.write("/home/user/own/mine/1", "#%Module1.0\nsetenv MINE yes\n", user="user")
    host.write("/load.py", LOAD)
    assert host.run("module avail", user="user", check=False).returncode == 127

    def load(*modules, shell="bash -c", first=""):
        command = f"{shell} '{first}python3 -B /load.py'"
        return json.loads(host.run(command, user="user", input=json.dumps(modules)).stdout)

    env = load("-compiler/rocm/3.5", "compiler/rocm/3.3", "compiler/cmake", "use ~/own", "mine")
    assert "error" not in env, env["message"]
    assert (env["ROCM_PATH"], env["ODD"], env["MINE"]) == ("/site/rocm-3.3", 'a "b" $c; `d`', "yes")

    preloaded = {"shell": "bash -lc", "first": "module load compiler/rocm/3.5; "}
    env = load("module unload compiler/rocm/3.5", "load compiler/rocm/3.3", **preloaded)
    assert env["PATH"].startswith("/site/rocm-3.3/bin:")
    assert "rocm-3.5" not in env["PATH"]
    assert "ROCM_PATH" not in load("purge", **preloaded)

    missing = load("compiler/rocm/9.9")
    assert missing["error"] == "environment-module"
    assert "Available: compiler/rocm/3.3, compiler/rocm/3.5, compiler/cmake/3.15.6" in missing["message"]

    conflict = load("compiler/rocm/3.5", "compiler/rocm/3.3")
    assert "conflict" in conflict["message"]
    assert "Loaded: compiler/rocm/3.5. Available: compiler/rocm/3.3," in conflict["message"]


def test_a_components_own_modules_give_it_its_rocm(make_host, controller):
    host = platforms.hip_host(make_host)
    platforms.use_module_system(host, "lmod")
    host.write("/site/old/bin/hipcc", "")
    host.write("/site/old/.info/version", "3.3.0")
    platforms.add_rocm_module(host, "rocm/3.3", "/site/old")
    variables = {"gpufleet_rccl": {"ref": "rocm-3.8.0", "environment_modules": ["rocm/3.3"]}}
    failure = controller.run_playbook({"host": host.variables("user")}, args=["--check"], variables=variables).failure()
    assert "cannot be built with ROCm 3.3.0 in /site/old" in failure["msg"]


def test_a_host_with_no_module_system_says_so(host, controller):
    variables = {"gpufleet_environment_modules": ["compiler/rocm/3.3"]}
    failure = controller.run_playbook({"host": host.variables("user")}, variables=variables).failure()
    assert "neither Environment Modules nor Lmod" in failure["msg"]
