"""A test host keeps what happens in it away from this machine."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.waiting import wait_until


def test_host_has_three_kinds_of_user_and_cannot_write_to_the_machine(make_host, tmp_path):
    (tmp_path / "shared").mkdir()
    host = make_host(name="gpu01", binds={tmp_path: "/mnt/bound"}, shares={tmp_path / "shared": "/mnt/shared"})

    assert host.run("hostname; pwd", user="user").stdout.split() == ["gpu01", "/home/user"]
    assert host.run("sudo -n printenv SSL_CERT_FILE", user="admin").stdout
    assert host.run("sudo -n true", user="user", check=False).returncode == 1
    host.run("test ! -w /sys/kernel && test ! -w /mnt/bound && touch /mnt/shared/file")
    assert (tmp_path / "shared/file").exists()


def test_links_are_resolved_inside_the_host(host):
    host.run("mkdir /opt/real && ln -s /opt/real /opt/link")
    before = host.snapshot("/opt")
    host.write("/opt/link/folder/file", "text", user="user")

    assert host.run("cat /opt/real/folder/file").stdout == host.read("/opt/link/folder/file") == "text"
    assert host.path("/opt/link").is_symlink()
    assert set(host.snapshot("/opt")) - set(before) == {"/opt/real/folder", "/opt/real/folder/file"}


def test_isolated_host_has_no_route_and_survives_kills_and_restarts(make_host, controller):
    host = make_host(isolated=True)
    host.write("/etc/kept", "yes")
    host.restart()
    host.run("setsid sleep 600 &>/dev/null &", user="user")
    host.kill_processes()

    assert host.run("pgrep --runstates S sleep", check=False).returncode == 1
    assert len(host.run("tail -n +2 /proc/net/route").stdout.splitlines()) == 1
    assert (
        controller.run_module(host.variables(), "ansible.builtin.command", {"cmd": "cat /etc/kept"})["stdout"] == "yes"
    )


@pytest.mark.usefixtures("make_host")
def test_host_dies_with_the_process_that_made_it():
    script = "from support.hosts import Host; host = Host(); print(host.path('/etc'), flush=True); input()"
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    ) as maker:
        inside = maker.stdout.readline().strip()
        assert os.path.exists(inside)
        maker.kill()
    wait_until(lambda: not os.path.exists(inside), timeout=20)
