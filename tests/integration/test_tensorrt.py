import io
import tarfile

import pytest

from support import nvidia_libraries
from support.commands import execute
from support.local import in_prefix, snapshot
from support.nvidia_libraries import NEWER_TENSORRT, OLDER_TENSORRT, TENSORRT, tensorrt_archive, tensorrt_tree
from support.stacks import USER_PREFIX, actions, in_stack, problem_ids

VENV = "/home/user/venv/bin/python"
LOADED = "python3 -c 'import ctypes; print(ctypes.CDLL(\"libnvinfer.so.10\").getInferLibVersion())'"


def tensorrt(version=TENSORRT, server=None, **more):
    return nvidia_libraries.options_for(tensorrt_archive(version), version, server) | more


def imported(host, python=VENV, prefix=USER_PREFIX, user="user"):
    return in_stack(host, f"{python} -c 'import tensorrt; print(tensorrt.__version__)'", prefix, user)


def failed_checks(result):
    return [check["detail"] for check in result["checks"] if check["status"] == "failed"]


@pytest.fixture
def run(host, controller):
    def run_module(module, options, user="root", **more):
        return controller.run_module(host.variables(user), module, options, **more)

    return run_module


def test_archive_and_bindings_with_no_root_and_no_toolkit(host, run, file_server):
    def install(options, **more):
        return run("tensorrt_install", options, "user", **more)

    host.run("python3 -m venv venv", user="user")
    options = tensorrt(server=file_server, python=VENV, exclude=["*_static.a"])
    assert actions(install(options, check=True)) == ["install"]
    assert (host.exists(USER_PREFIX), file_server.requests) == (False, [])

    result = install(options)
    assert (result["path"], result["version"]) == (f"{USER_PREFIX}/tensorrt-{TENSORRT}", TENSORRT)
    assert (imported(host), in_stack(host, LOADED, USER_PREFIX, "user")) == (TENSORRT, "101601")
    assert in_stack(host, "command -v trtexec", USER_PREFIX, "user") == f"{USER_PREFIX}/tensorrt/bin/trtexec"
    assert not host.exists(f"{USER_PREFIX}/tensorrt/lib/libnvinfer_static.a")
    assert not install(options | {"version": "10.16"})["changed"]

    host.run(f"{VENV} -m pip uninstall --yes tensorrt", user="user")
    assert actions(install(options)) == ["repair"]
    assert actions(install(tensorrt(OLDER_TENSORRT, python=VENV))) == ["install", "reinstall"]
    assert imported(host) == OLDER_TENSORRT
    assert actions(run("stack_rollback", {}, "user")) == ["rollback", "rollback"]
    assert imported(host) == TENSORRT
    assert file_server.count(options["src"]) == 1

    assert actions(install({"version": TENSORRT, "state": "absent"})) == ["remove", "remove"]
    assert "tensorrt" not in host.run("ls venv/lib/*/site-packages", user="user").stdout
    assert in_stack(host, LOADED, USER_PREFIX, "user") == "101501"


def test_older_tensorrt_earlier_on_the_loaders_path_is_named(make_host, controller):
    host = make_host(binds={tensorrt_tree(OLDER_TENSORRT): "/opt/old", tensorrt_tree(NEWER_TENSORRT): "/opt/other"})
    host.write("/etc/ld.so.conf.d/00-cuda.conf", "/opt/old/lib\n/opt/other/lib\n")

    def run(module, options):
        return controller.run_module(host.variables(), module, options)

    shadow, other_major = run("tensorrt_install", tensorrt())["other_copies"][::2]
    assert (host.run(LOADED).stdout, in_stack(host, LOADED)) == ("101501\n", "101601")
    assert shadow["path"] == "/opt/old/lib/libnvinfer.so.10"
    assert f"(TensorRT {OLDER_TENSORRT})" in shadow["message"]
    assert "/etc/ld.so.conf.d/00-cuda.conf lists /opt/old/lib" in shadow["message"]
    assert "(libnvinfer.so.11.0.0) is another major version" in other_major["message"]
    assert shadow["message"] in failed_checks(run("stack_verify", {}))[0]

    host.run("mv /etc/ld.so.conf.d/{00-cuda,cuda}.conf && ldconfig -X")
    host.write("/etc/profile.d/tensorrt.sh", "export LD_LIBRARY_PATH=/opt/old/lib:$LD_LIBRARY_PATH\n")
    (failure,) = failed_checks(run("stack_verify", {}))
    assert "In a login shell, the loader picks /opt/old/lib/libnvinfer.so.10" in failure
    assert "LD_LIBRARY_PATH has /opt/old/lib, which /etc/profile.d/tensorrt.sh puts there" in failure

    host.run("rm /etc/profile.d/tensorrt.sh")
    assert not run("stack_verify", {})["failed"]
    assert host.run(LOADED).stdout == "101601\n"


@pytest.mark.slow
def test_python_package_that_carries_an_older_tensorrt_is_named(host, run):
    host.run("python3 -m venv venv", user="user")
    package = "/home/user/venv/lib/python3.11/site-packages/tensorrt_dispatch_libs"
    older = (tensorrt_tree(OLDER_TENSORRT) / "lib/libnvinfer.so.10").read_bytes()
    host.write(f"{package}/libnvinfer.so.10", older, user="user")
    host.write(f"{package}/__init__.py", f"import ctypes; ctypes.CDLL('{package}/libnvinfer.so.10')", user="user")

    result = run("tensorrt_install", tensorrt(python=VENV), "user")
    assert problem_ids(result) == ["library-shadowed"]
    assert f"{package}/libnvinfer.so.10 (TensorRT {OLDER_TENSORRT})" in result["msg"]
    assert "the Python package tensorrt_dispatch_libs carries it" in result["msg"]


@pytest.mark.tools
def test_zstd_archive_and_a_python_that_it_has_no_bindings_for(controller, local_host, tmp_path):
    tree = tmp_path / f"TensorRT-{NEWER_TENSORRT}"
    execute("cp", "-a", tensorrt_tree(NEWER_TENSORRT), tree)
    for wheel in (tree / "python").iterdir():
        wheel.rename(wheel.with_name(wheel.name.replace("cp310", "cp36").replace("cp311", "cp37")))
    execute("tar", "--zstd", "-cf", f"{tree}.tar.zst", "-C", tmp_path, tree.name)
    options = {"version": "11", "src": f"{tree}.tar.zst"}

    refused = controller.run_module(
        local_host, "tensorrt_install", options | {"python": local_host["ansible_python_interpreter"]}
    )
    assert problem_ids(refused) == ["wrong-python"]
    assert "Name a Python 3.6, 3.7" in refused["msg"]
    assert not (tmp_path / "prefix/tensorrt").exists()
    assert controller.run_module(local_host, "tensorrt_install", options)["version"] == NEWER_TENSORRT


@pytest.mark.slow
def test_pip_packages_and_the_stacks_python(host, controller):
    stack = {"gpufleet_python": {}, "gpufleet_tensorrt": {"version": TENSORRT, "method": "pip", "runtime": "dispatch"}}
    stack["gpufleet_tensorrt"]["cuda_version"] = "12"
    hosts = {"host": host.variables()}

    assert controller.run_playbook(hosts, variables=stack).rc == 0
    assert in_stack(host, "python -c 'import tensorrt_dispatch as trt; print(trt.__version__)'") == TENSORRT
    assert "libs" not in in_stack(host, "pip list")
    again = controller.run_playbook(hosts, variables=stack, count_modules=True)
    assert (again.rc, again.stats["host"].changed, len(again.module_calls())) == (0, 0, 1)


@pytest.mark.covers("tensorrt_install")
def test_bad_archives_are_refused_and_leave_the_active_version(controller, local_host, prefix, tmp_path):
    escaping = tmp_path / "escaping.tar.gz"
    with tarfile.open(escaping, "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("TensorRT-10.7.0.23/../../../../../escaped"), io.BytesIO())
    assert actions(controller.run_module(local_host, "tensorrt_install", tensorrt())) == ["install"]
    before = snapshot(prefix)

    mislabelled, unsafe = controller.run_steps(
        local_host,
        ("tensorrt_install", tensorrt(OLDER_TENSORRT) | {"version": "10.7.0.23"}),
        ("tensorrt_install", {"version": "10.7.0.23", "src": escaping}),
    )

    assert f"libnvinfer.so.10 is TensorRT {OLDER_TENSORRT}, and 10.7.0.23 is declared" in mislabelled["msg"]
    assert problem_ids(unsafe) == ["unsafe-archive"]
    assert snapshot(prefix) == before
    assert in_prefix(prefix, LOADED) == "101601"
