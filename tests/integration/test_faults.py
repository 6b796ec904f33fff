"""Faults around the one install mechanism. TensorRT stands for every component here, since it installs fastest."""

import json
import os

import pytest

from support import nvidia_libraries as nvidia
from support.installers import PREFIX, WORK_DIR, tensorrt_install, tree_of
from support.local import in_prefix, snapshot
from support.servers import FileServer
from support.stacks import actions, problem_ids
from support.waiting import wait_until


@pytest.fixture
def case():
    return tensorrt_install()


@pytest.fixture
def run(host, controller, case):
    def call(options, **more):
        return controller.run_module(host.variables(), case.module, options, **more)

    return call


def test_a_full_or_read_only_disk_is_named_and_loses_nothing(host, run, case):
    host.run(f"mount -t tmpfs -o mode=755,size=30g tmpfs {PREFIX}")
    run(case.old)
    before = tree_of(host)
    used = host.run(f"df --output=used,iused {PREFIX}").stdout.split()[-2:]
    blind = {"gpufleet_ignore_problems": ["disk-full", "not-writable"]}  # as when it happens after preflight
    for limit, variables, cause in (
        ("ro", {}, "not-writable"),
        ("ro", blind, "not-writable"),
        (f"rw,size={int(used[0]) + 200}k", {}, "disk-full"),
        (f"size={int(used[0]) + 200}k", blind, "disk-full"),
        (f"size=30g,nr_inodes={int(used[1]) + 12}", {}, "disk-full"),
    ):
        host.run(f"mount -o remount,{limit} {PREFIX}")
        assert problem_ids(run(case.new, variables=variables)) == [cause]
        assert case.working_version(host) == case.old_version
        assert tree_of(host) == before
    host.run(f"mount -o remount,nr_inodes=100k {PREFIX}")
    assert actions(run(case.new)) == ["install"]
    assert case.working_version(host) == case.new_version


def test_a_job_that_fills_work_dir_can_still_say_so(host, run, case):
    host.run(f"mkdir -p {WORK_DIR} && mount -t tmpfs -o mode=755,size=600k tmpfs {WORK_DIR}")
    with FileServer(nvidia.tensorrt_archive().path.parent) as server:
        options = {**case.new, "src": f"{server.url}/{nvidia.tensorrt_archive().path.name}"}
        result = run(options, variables={"gpufleet_ignore_problems": ["disk-full"]})
    assert problem_ids(result) == ["disk-full"]
    assert WORK_DIR in result["msg"]


def test_a_transfer_goes_on_after_ssh_drops(host, controller, case):
    # The host's dd ends every SSH session halfway through its second piece, once.
    host.write(
        "/usr/local/sbin/dd",
        '#!/bin/sh\necho "$4" >> /run/pieces\n[ "$(wc -l < /run/pieces)" = 2 ] || exec /bin/dd "$@"\n'
        '/bin/dd "$@" count=5\npkill -9 -f "^sshd: root"\n',
        mode=0o755,
    )
    archive = nvidia.tensorrt_archive(lean=True)
    padded = controller.folder / archive.path.name
    padded.write_bytes(archive.path.read_bytes().ljust(80 << 20, b"\0"))

    result = controller.run_module(host.variables(), case.module, {"version": nvidia.TENSORRT, "src": padded})

    assert actions(result) == ["install"]
    assert host.read("/run/pieces").split() == ["seek=0", "seek=64", "seek=69"]
    assert case.working_version(host) == case.new_version


def test_a_token_is_shown_and_stored_nowhere(host, controller, case, tmp_path):
    token = "tok3n-of-the-lab"
    with FileServer(tmp_path, auth=("robot", token)) as server:
        options = nvidia.options_for(nvidia.tensorrt_archive(), nvidia.TENSORRT, server)
        options["src"] = options["src"].replace("://", f"://robot:{token}@")
        index = f"{server.url}/simple".replace("://", f"://robot:{token}@")
        stack = {"gpufleet_tensorrt": options, "gpufleet_pip": ["not-there"], "gpufleet_indexes": {"url": index}}
        # The plan refuses the first, and pip itself the second.
        runs = [
            controller.run_playbook({"host": host.variables()}, args=["-vvv", "--diff"], variables=stack | more)
            for more in ({}, {"gpufleet_ignore_problems": ["package-unavailable"]})
        ]

    assert ["not-there" in run.failure()["msg"] for run in runs] == [True, True]
    assert case.working_version(host) == case.new_version
    assert token not in "".join(run.output + repr(run.results()) for run in runs)
    assert host.run(f"grep -rl {token} {PREFIX} /root /tmp /var/log /etc", check=False).stdout == ""


def test_root_trusts_no_folder_or_program_of_another_user(host, controller, run, case):
    host.write("/usr/local/cuda-9.9/bin/nvcc", "#!/bin/sh\ntouch /run/was-run\n", mode=0o755, user="user")
    host.run("mkdir -m 777 /srv/open && mkdir /tmp/private && ln -s /home/user /srv/link")
    host.run("mkdir /tmp/theirs", user="user")
    for folders, why in (
        ({"work_dir": "/tmp/theirs/work"}, "/tmp/theirs belongs to user 1000"),
        ({"work_dir": "/srv/open/work"}, "other users can write to /srv/open"),
        ({"prefix": "/srv/link/opt"}, "/home/user belongs to user 1000"),
    ):
        result = run({**case.old, **folders})
        assert (problem_ids(result), why in result["msg"]) == (["untrusted-folder"], True)
    assert host.run("find /tmp/theirs /srv/open -mindepth 1").stdout == ""

    assert actions(run({**case.old, "work_dir": "/tmp/private/work"})) == ["install"]
    assert actions(run({**case.new, "work_dir": "/tmp"})) == ["install"]
    assert host.exists("/tmp/gpufleet-0/downloads")
    assert not host.exists("/run/was-run")
    alone = {"gpufleet_ignore_problems": ["untrusted-folder"]}
    assert actions(run({**case.old, "prefix": "/srv/open/stack"}, variables=alone)) == ["install"]


def test_damage_to_what_is_stored_is_noticed_and_redone(controller, local_host, prefix, case, file_server, tmp_path):
    def run(options):
        return controller.run_module(local_host, case.module, options)

    old = nvidia.options_for(nvidia.tensorrt_archive(nvidia.OLDER_TENSORRT), nvidia.OLDER_TENSORRT, file_server)
    name = f"tensorrt-{nvidia.OLDER_TENSORRT}"
    receipt = prefix / f"gpufleet/receipts/{name}.json"

    def installed():
        """The store folder is left out, since one that replaces another gets a number."""
        files = {path.relative_to(prefix): entry for path, entry in snapshot(prefix / name).items()}
        return (
            files,
            sorted(os.listdir(prefix)),
            len(os.listdir(prefix / "gpufleet/store")),
            in_prefix(prefix, case.command),
        )

    run(old)
    before = installed()

    with next(tmp_path.glob("work/downloads/*/*.tar.gz")).open("r+b") as cached:
        cached.seek(5000)
        cached.write(b"X")
    os.truncate(receipt, 100)
    (prefix / "gpufleet/ledger.json").write_text("[]")
    (prefix / "gpufleet/env.sh").unlink()
    assert (actions(run(old)), installed()) == (["install"], before)

    receipt.write_text(json.dumps({**json.loads(receipt.read_text()), "files": [["lib"], 7], "inputs": []}))
    (prefix / "tensorrt/plugin.so").write_text("a user's")
    assert (actions(run(old)), installed()) == (["install"], before)
    assert (prefix / f"gpufleet/kept/{name}/plugin.so").read_text() == "a user's"

    receipt.write_text(json.dumps({"format": 99}))
    untouched = snapshot(prefix)
    assert (problem_ids(run(case.new)), snapshot(prefix)) == (["newer-format"], untouched)


def test_two_controllers_at_once_download_once_and_both_succeed(controller, local_host, prefix, case, file_server):
    new = nvidia.options_for(nvidia.tensorrt_archive(), nvidia.TENSORRT, file_server)
    file_server.fault(new["src"], times=1, stall_after=1000)
    runs = [controller.start_tasks(local_host, [case.task(new)])]
    wait_until(file_server.stalled.is_set)
    runs += [controller.start_tasks(local_host, [case.task(each)]) for each in (new, {**case.old, "activate": False})]
    wait_until(lambda: "downloading" in runs[1].output and "waiting for another run" in runs[2].output)
    file_server.release()

    assert [each.wait().rc for each in runs] == [0, 0, 0]
    assert file_server.count(new["src"]) == 1
    assert in_prefix(prefix, case.command) == case.new_version
    assert (prefix / f"gpufleet/receipts/tensorrt-{nvidia.OLDER_TENSORRT}.json").exists()


def test_quotes_and_templates_in_a_folders_name_stay_text(host, controller, case):
    folder = """/srv/it's "a" $(touch was-run) {{ 7 * 7 }}"""
    as_text = "{% raw %}" + folder + "{% endraw %}"
    stack = {"gpufleet_tensorrt": case.new, "gpufleet_prefix": as_text, "gpufleet_work_dir": f"{as_text}/work"}

    run = controller.run_playbook({"host": host.variables()}, variables=stack)

    assert run.rc == 0, run.failure()["msg"]
    assert host.run(". /srv/*/gpufleet/env.sh && command -v trtexec").stdout == f"{folder}/tensorrt/bin/trtexec\n"
    assert host.run("ls /srv; find / -xdev -name was-run").stdout == f"{folder.removeprefix('/srv/')}\n"
