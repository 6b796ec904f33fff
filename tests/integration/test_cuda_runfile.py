import hashlib

import pytest

from support import cuda
from support.local import snapshot
from support.roots import write_files
from support.stacks import USER_PREFIX, actions, compiles_a_kernel, in_stack, problem_ids, runfile_options
from support.waiting import wait_until


@pytest.fixture
def install(host, controller):
    def run(options, user="root", **more):
        return controller.run_module(host.variables(user), "cuda_runfile", options, **more)

    return run


def active_version(host):
    return in_stack(
        host, """python3 -c 'import json; print(json.load(open("'$CUDA_HOME'/version.json"))["cuda"]["version"])'"""
    )


def test_install_drift_repair_and_removal_without_root(host, controller, install):
    host.run("mount -t tmpfs -o size=1m,noexec,mode=1777 tmpfs /tmp")
    options = runfile_options()  # a path that only the controller has
    assert not host.exists(options["src"])

    assert actions(install(options, "user", check=True)) == ["install"]
    assert not host.exists(USER_PREFIX)
    result = install(options, "user")
    assert (result["changed"], result["path"], result["version"]) == (True, f"{USER_PREFIX}/cuda-12.6.3", "12.6.3")
    assert not install(options, "user", check=True)["changed"]
    host.run(f"touch {USER_PREFIX}/cuda/bin/nvcc", user="user")
    assert not install({"version": "V12.6"}, "user")["changed"]
    assert host.run("ls -A /tmp").stdout == ""

    host.run(f"cd {USER_PREFIX}/cuda && rm nvvm/bin/cicc && echo mine > added.h", user="user")
    host.run(f"printf X | dd of={USER_PREFIX}/cuda/include/cuda.h conv=notrunc", user="user")
    verified = controller.run_module(host.variables("user"), "stack_verify", {})
    assert verified["failed"]
    assert {check["name"] for check in verified["checks"] if check["status"] == "failed"} == {"files", "proof"}
    assert "cicc" in verified["msg"]
    assert "cuda.h" in verified["msg"]

    assert actions(install(options, "user")) == ["repair"]
    assert host.read(f"{USER_PREFIX}/cuda/include/cuda.h") == (cuda.runfile_tree() / "include/cuda.h").read_text()
    assert compiles_a_kernel(host, USER_PREFIX, "user")

    assert actions(install({"version": "12.6.3", "state": "absent"}, "user")) == ["remove"]
    assert host.run(f"ls {USER_PREFIX} {USER_PREFIX}/gpufleet/store/*", check=False).stdout.split()[1:] == ["gpufleet"]
    assert host.read(f"{USER_PREFIX}/gpufleet/kept/cuda-12.6.3/added.h") == "mine\n"
    assert "cuda" not in host.read(f"{USER_PREFIX}/gpufleet/env.sh")


def test_versions_stand_side_by_side_and_the_images_link_comes_back(host, install):
    host.write("/usr/local/cuda-11.8/theirs", "theirs")
    host.run("ln -s /etc/alternatives/cuda /usr/local/cuda && ln -s /usr/local/cuda-11.8 /etc/alternatives/cuda")
    loader_files = host.run("ls /etc/ld.so.conf.d /etc/profile.d").stdout

    install(runfile_options("12.6.2"))
    first = host.snapshot("/usr/local/cuda-12.6.2/")
    host.add_nvidia_driver(gpus=[{"processes": [(4242, "trainer", 1000)]}])
    assert actions(install(runfile_options("12.6.3"))) == ["stage"]
    assert active_version(host) == "12.6.2"
    host.add_nvidia_driver()
    assert actions(install({"version": "12.6.3"})) == ["activate"]
    assert active_version(host) == "12.6.3"

    assert actions(install({"version": "12.6.2"})) == ["activate"]
    assert active_version(host) == "12.6.2"
    assert host.snapshot("/usr/local/cuda-12.6.2/") == first

    install({"version": "12.6.2", "state": "absent"})
    assert active_version(host) == "12.6.3"
    install({"version": "12.6.3", "state": "absent"})
    assert str(host.path("/usr/local/cuda").readlink()) == "/etc/alternatives/cuda"
    assert host.read("/usr/local/cuda/theirs") == "theirs"
    assert host.run("ls /etc/ld.so.conf.d /etc/profile.d").stdout == loader_files
    assert "libcudart" not in host.run("ldconfig -p").stdout


def test_a_failed_or_killed_upgrade_leaves_the_old_version_working(host, controller, install):
    install(runfile_options("12.6.2"))

    failed = install(runfile_options(failing=True))
    assert "Install of cuda-nvcc failed" in failed["msg"]
    assert "[INFO]: Command line: --silent" in host.read(failed["log"])
    assert "Compiling and linking a kernel failed" in install(runfile_options(broken=True))["msg"]
    assert str(host.path("/usr/local/cuda").readlink()) == "cuda-12.6.2"

    options = runfile_options(pause=True)
    host.write("/tmp/hold-installer", "")
    run = controller.start_tasks(host.variables(), [{"gpufleet.stack.cuda_runfile": options}])
    wait_until(lambda: host.exists("/tmp/installer-paused"))
    run.kill()
    host.kill_processes()
    host.run("rm /tmp/hold-installer")
    assert active_version(host) == "12.6.2"
    assert compiles_a_kernel(host)

    assert actions(install(options)) == ["install"]
    assert active_version(host) == "12.6.3"
    assert len(host.run("ls /usr/local/gpufleet/store").stdout.split()) == 2


@pytest.mark.slow
def test_a_disk_that_fills_up_is_named_and_folders_may_have_spaces(host, install):
    options = runfile_options() | {"prefix": "/mnt/our stack", "work_dir": "/mnt/our work"}
    unchecked = {"gpufleet_ignore_problems": ["disk-full"]}
    for folder in (options["work_dir"], options["prefix"]):
        host.run(f"mkdir -p '{folder}' && mount -t tmpfs -o size=80m,mode=755 tmpfs '{folder}'")
        assert problem_ids(install(options, variables=unchecked)) == ["disk-full"]
        host.run(f"umount '{folder}'")

    assert actions(install(options)) == ["install"]


@pytest.fixture
def attempt(controller, local_host):
    """On this machine, for runs that end before the installer starts: as root, it would change the system."""

    def run(*calls, **variables):
        variables["gpufleet_ignore_problems"] = ["host-compiler-too-new", "glibc-too-new", "disk-full"]
        steps = (("cuda_runfile", {"version": "12.6.3", "accept_eula": True, **options}) for options in calls)
        return controller.run_steps(local_host, *steps, variables=variables)

    return run


@pytest.fixture
def never_run(tmp_path):
    (tmp_path / "cuda.run").write_text("#!/bin/sh\n" + "exit 1\n" * 1000)
    return tmp_path / "cuda.run"


def test_a_folder_that_gpufleet_did_not_install_is_left_alone(attempt, never_run, prefix):
    write_files(prefix, {"cuda-12.6.3/precious": "theirs"})
    before = snapshot(prefix)

    refused, left = attempt({"src": never_run}, {"state": "absent"})
    assert (problem_ids(refused), actions(left), snapshot(prefix)) == (["not-ours"], [], before)

    attempt({"state": "absent", "force": True})
    assert (prefix / "gpufleet/kept/cuda-12.6.3/precious").read_text() == "theirs"


@pytest.mark.covers("cuda_runfile")
def test_a_bad_download_fails_clearly_and_leaves_nothing(attempt, never_run, file_server, prefix, tmp_path):
    wrong, cut, page = (file_server.add(never_run, f"{name}/cuda.run") for name in ("wrong", "cut", "page"))
    file_server.fault(cut, cut_after=1000, ignore_range=True)
    file_server.fault(page, html=True)
    checksum = hashlib.sha256(never_run.read_bytes()).hexdigest()

    planned, *failures = attempt(
        {"src": wrong, "checksum": checksum, "check_mode": True},
        {"src": wrong, "checksum": "sha256:" + "0" * 64},
        {"src": cut, "checksum": checksum},
        {"src": page, "checksum": checksum},
    )

    assert actions(planned) == ["install"]
    for result, words in zip(failures, ("does not match its checksum", "truncated", "HTML page"), strict=True):
        assert words in result["msg"]
        assert result["diagnosis"][0]["id"] == "download-corrupt"
    assert not list(prefix.glob("cuda*"))
    folders = (prefix / "gpufleet/store", prefix / "gpufleet/receipts", tmp_path / "work/downloads")
    assert [path for folder in folders for path in folder.rglob("*") if path.is_file() and path.stat().st_size] == []


def test_a_version_alone_is_looked_up_in_the_catalog_and_fetched_from_a_mirror(attempt, never_run, file_server):
    served = "compute/cuda/12.6.3/local_installers/cuda_12.6.3_560.35.05_linux.run"
    file_server.add(never_run, f"second/{served}")
    mirrors = {"https://developer.download.nvidia.com/": [f"{file_server.url}/first/", f"{file_server.url}/second/"]}

    [result] = attempt({"version": "12.6"}, gpufleet_mirrors=mirrors)

    assert [path for _, path, _ in file_server.requests] == [f"/first/{served}", f"/second/{served}"]
    assert "expected sha256:81d60e48" in result["msg"]  # the stand-in is not the vendor's file
