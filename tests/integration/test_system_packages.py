"""Real apt and dnf, on signed repositories of tiny packages."""

import itertools
import json
import os
import textwrap
from urllib.parse import quote

import pytest

from support import package_repositories as repositories
from support.package_repositories import Tiny
from support.playbooks import REPOSITORY
from support.servers import FileServer, ProxyServer
from support.stacks import actions, problem_ids
from support.waiting import wait_until

PACKAGES = [
    Tiny("alpha", "1.0-1"),
    Tiny("alpha", "1.10-1"),
    Tiny("alpha", "2.0-1"),
    Tiny("beta", "1.0-1", depends=("alpha",), provides=("letter",)),
    Tiny("gamma", "1.0-1"),
    Tiny("delta", "1.0-1", conflicts=("gamma",)),
]
HOLD_LOCK = {
    "apt": "import fcntl; f = open('/var/lib/dpkg/lock-frontend', 'w'); fcntl.lockf(f, fcntl.LOCK_EX)",
    "dnf": "import dnf.lock; dnf.lock.build_rpmdb_lock('/var/lib/dnf', False).__enter__()",
}
INSTALL = 'manager.install([Package("beta")])'
UPGRADE, REMOVAL = 'manager.install([Package("alpha", "2.0")])', 'manager.remove(["alpha"])'
DPKG_FILES = "/var/lib/dpkg /usr/share/alpha /usr/share/beta"
# Counts down in a file's size, since apt starts dpkg several times.
KILL_AT_RENAME = """
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
int rename(const char *from, const char *to) {
    struct stat left;
    if (!strcmp(program_invocation_short_name, "dpkg") && !stat("/renames-left", &left)
        && truncate("/renames-left", left.st_size - 1)) {
        unlink("/renames-left");
        kill(getppid(), SIGKILL);
        raise(SIGKILL);
    }
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
"""


class Site:
    def __init__(self, manager, host, controller, server):
        self.manager, self.host, self.controller, self.server = manager, host, controller, server
        self.url = self.publish("repository")
        repositories.use_only(host, self.url)

    def publish(self, name, packages=PACKAGES, key="first"):
        if self.manager == "apt":
            repositories.apt_repository(self.server.folder / name, packages, key)
        else:
            repositories.dnf_repository(self.server.folder / name, packages, self.host, key)
        return f"{self.server.url}/{name}/"

    def install(self, *packages, user="root", check=False, variables=None, **options):
        arguments = {"packages": list(packages), **options}
        return self.controller.run_module(self.host.variables(user), "system_packages", arguments, check, variables)

    def version(self, name):
        path = f"/usr/share/{name}/version"
        return self.host.read(path) if self.host.exists(path) else None

    def manage(self, code):
        """Runs code on the host with its Manager as `manager`. Returns the id of the StackError, if one was raised."""
        script = f"""
import json, sys
sys.path.insert(0, "/mnt")
from pathlib import Path
from module_utils._base.errors import StackError
from module_utils._runtime.session import Session
from module_utils._tools.packages.host import package_manager
from module_utils._tools.packages.repository import Repository
from module_utils._facts.package_query import Package, installed
manager = package_manager(Session("test", {{}}, {{}}))
try:
{textwrap.indent(textwrap.dedent(code), "    ")}
    print("null")
except StackError as error:
    print(json.dumps(error.id))
    print(error, Path(manager.session.log.path or "/dev/null").read_text(), file=sys.stderr)
"""
        done = self.host.run("python3 -B -", input=script)
        print(done.stderr)
        return json.loads(done.stdout)


@pytest.fixture(params=["apt", "dnf"])
def site(request, make_host, controller, file_server):
    binds = {REPOSITORY / "plugins": "/mnt"}
    if request.param == "apt":
        return Site("apt", make_host(binds=binds), controller, file_server)
    host = repositories.as_rhel(make_host(packages=repositories.DNF_HOST_PACKAGES, binds=binds))
    return Site("dnf", host, controller, file_server)


def test_install_at_a_version_converge_repair_and_remove(site):
    declared = ["alpha=1.0", {"apt": "letter", "dnf": ["letter", "gamma"]}]
    refused = site.install(*declared, user="user")
    assert problem_ids(refused) == ["package-missing"]
    command = {"apt": "sudo apt-get install -y alpha=1.0 letter", "dnf": "sudo dnf install -y alpha-1.0 letter gamma"}
    assert command[site.manager] in refused["msg"]
    assert actions(site.install(*declared, check=True)) == ["install"]
    assert (site.version("alpha"), site.server.requests) == (None, [])

    assert actions(site.install(*declared)) == ["install"]
    assert (site.version("alpha"), site.version("beta")) == ("1.0-1", "1.0-1")
    site.server.requests.clear()
    run = site.controller.run_playbook(
        {"host": site.host.variables()}, variables={"gpufleet_packages": ["alpha", "letter"]}, count_modules=True
    )
    assert (run.stats["host"].changed, len(run.module_calls()), site.server.requests) == (0, 1, [])
    assert not site.install(*declared, user="user")["changed"]

    site.host.run("apt-get -y upgrade" if site.manager == "apt" else "dnf -y upgrade")
    assert actions(site.install("alpha")) == ["repair"]

    site.host.run("dpkg --remove beta" if site.manager == "apt" else "rpm --erase beta")
    assert "lacks letter" in site.controller.run_module(site.host.variables(), "stack_verify", {})["msg"]
    assert site.install("alpha", *declared[1:])["changes"][0]["to"] == "letter"
    assert problem_ids(site.install("alpha", state="absent")) == ["package-in-use"]
    assert actions(site.install("letter", "alpha", state="absent")) == ["remove"]
    assert (site.version("alpha"), site.version("beta")) == (None, None)


def test_the_lock_is_waited_for_and_its_holder_left_alone(site):
    wait = (
        "open('/held', 'w'); import os, time\nwhile not os.path.exists('/release'): time.sleep(0.2)\nos.remove('/held')"
    )
    site.host.write("/hold.py", f"{HOLD_LOCK[site.manager]}; {wait}")
    site.host.run("python3 /hold.py > /dev/null 2>&1 &")
    wait_until(lambda: site.host.exists("/held"))
    assert problem_ids(site.install("gamma", lock_timeout=1)) == ["dpkg-lock"]

    run = site.controller.start_tasks(site.host.variables(), [{"gpufleet.stack.system_packages": {"name": "gamma"}}])
    wait_until(lambda: "waiting for another process" in run.output)
    assert site.host.exists("/held")
    site.host.write("/release", "")
    assert run.wait().rc == 0
    assert site.version("gamma") == "1.0-1"


def test_mirrors_are_tried_in_order_through_the_proxy(site):
    origin = f"{site.server.url}/blocked/"
    repositories.use_only(site.host, origin)
    sources = site.host.snapshot("/etc/apt", "/etc/yum.repos.d")
    with ProxyServer(("proxy-user", "proxy-secret")) as proxy:
        variables = {
            "gpufleet_mirrors": {origin: [f"{site.server.url}/empty/", site.url]},
            "gpufleet_proxy": {"url": proxy.url.replace("://", "://proxy-user:proxy-secret@"), "no_proxy": []},
        }
        result = site.install("gamma", variables=variables)
        assert site.version("gamma") == "1.0-1"
        assert any("/repository/" in path and "gamma" in path for _, path, _ in proxy.requests)
    assert list(dict.fromkeys(path.split("/")[1] for _, path, _ in site.server.requests)) == ["empty", "repository"]
    assert "proxy-secret" not in site.host.read(result["log"]) + str(result)
    assert site.host.snapshot("/etc/apt", "/etc/yum.repos.d") == sources


def test_holds_versions_and_replacement(site):
    code = """
        manager.session.env["PYTHONHOME"] = "/of/a/module"
        assert manager.available("alpha") == ["2.0-1", "1.10-1", "1.0-1"]
        assert manager.install([Package("alpha", "1.*"), Package("gamma")]) == ["alpha", "gamma"]
        manager.hold(["alp*"])
        assert installed(["alpha"]) == {"alpha": ("alpha", "1.10-1", True)}
        manager.install([Package("alpha", "2.0")])
    """
    assert site.manage(code) == "package-held"
    site.host.run("apt-get -y upgrade" if site.manager == "apt" else "dnf -y upgrade")
    assert site.version("alpha") == "1.10-1"
    assert site.manage('manager.install([Package("alpha", "1.1")], lift_holds=True)') == "package-unavailable"
    assert (
        site.manage('assert installed(["alpha"])["alpha"].held; manager.install([Package("omega")])')
        == "package-unavailable"
    )
    assert site.manage('manager.install([Package("delta")])') == "command-failed"
    assert site.manage('manager.install([Package("alpha", "1.0"), Package("delta")], ["gamma"], True)') is None
    assert [site.version(name) for name in ("alpha", "gamma", "delta")] == ["1.0-1", None, "1.0-1"]


def test_a_rotated_key_is_refused_until_the_new_one_is_given(site):
    url = site.publish("vendor", [Tiny("vendor", "1.0-1")], key="second")
    for name in ("first", "second"):
        site.host.write(f"/{name}.asc", (repositories.keyring(name) / "key.asc").read_text())
    add = """
        manager.add_repository(Repository("vendor", "{}", priority=600), Path("/{}.asc"))
        manager.install([Package("{}")])
    """
    assert site.manage(add.format(url, "first", "vendor")) == "repo-key-rotated"
    assert site.manage(add.format(url, "second", "vendor")) is None
    assert site.version("vendor") == "1.0-1"
    # The host lists this one already, under another key's name, which apt would call a conflict.
    assert site.manage(add.format(site.url, "first", "gamma")) is None
    assert site.manage('manager.remove_repository("vendor")') is None
    assert host_files(site.host) == []


@pytest.mark.parametrize(
    ("site", "password"), [("apt", "s3cret@:/word"), ("apt", "s3cret word"), ("dnf", "s3cret@word")], indirect=["site"]
)
def test_only_root_can_read_a_repositorys_password(site, password):
    site.publish("vendor", [Tiny("vendor", "1.0-1")])
    with FileServer(site.server.folder, auth=("robot", password)) as server:
        url = f"{server.url}/vendor/".replace("://", f"://robot:{quote(password, safe='')}@")
        add = f'manager.add_repository(Repository("vendor", "{url}"), Path("/etc/site-key.asc"))'
        assert site.manage(f'{add}; manager.install([Package("vendor")])') is None
    assert site.version("vendor") == "1.0-1"
    assert site.host.run("grep -rl s3cret /etc /var | xargs stat -c %a | sort -u").stdout == "600\n"
    assert site.manage('manager.remove_repository("vendor")') is None
    assert host_files(site.host) == []


@pytest.mark.parametrize("site", ["apt"], indirect=True)
def test_after_a_kill_inside_dpkg_the_package_is_finished_and_is_ours(site):
    script = "#!/bin/sh\nif [ -e /kill-{0} ]; then rm /kill-{0}; kill -9 0; fi\n"
    scripts = {f"/DEBIAN/{name}": script.format(name) for name in ("preinst", "postrm")}
    repositories.use_only(site.host, site.publish("fragile", [Tiny("fragile", "1.0-1", files=scripts)]))
    site.host.run("touch /kill-preinst")
    assert "killed" in site.install("fragile")["msg"]
    assert actions(site.install("fragile")) == ["install"]

    site.host.run("touch /kill-postrm")
    assert "killed" in site.install("fragile", state="absent")["msg"]
    assert actions(site.install("fragile", state="absent")) == ["remove"]
    assert (
        site.host.run("dpkg --audit; ls /var/lib/dpkg/updates /usr/local/gpufleet/receipts | grep -v /").stdout == "\n"
    )


@pytest.mark.slow
@pytest.mark.parametrize("site", ["apt"], indirect=True)
@pytest.mark.parametrize(
    ("first", "then"),
    [(INSTALL, INSTALL), (UPGRADE, UPGRADE), (REMOVAL, REMOVAL), (UPGRADE, REMOVAL), (REMOVAL, UPGRADE)],
    ids=["install", "upgrade", "removal", "upgrade-then-removal", "removal-then-upgrade"],
)
def test_a_kill_before_each_of_dpkgs_renames(site, first, then):
    host = site.host
    # A removal that is killed at its very end leaves a line for configuration files, of which there are none.
    state = "dpkg -l | grep -v ^.[cn]; find /usr/share/{alpha,beta} /var/lib/dpkg/updates | sort"
    if first != INSTALL:
        assert site.manage('manager.install([Package("alpha", "1.0")])') is None
    host.run(
        f"cc -shared -fPIC -xc - -o /kill.so && tar --ignore-failed-read -cf /saved.tar {DPKG_FILES}",
        input=KILL_AT_RENAME,
    )
    assert site.manage(then) is None
    expected = host.run(state, check=False).stdout
    for number in itertools.count():
        host.run(f"rm -rf {DPKG_FILES} && tar -C / -xf /saved.tar && head -c {number} /dev/zero >/renames-left")
        site.manage(f'manager.session.env["LD_PRELOAD"] = "/kill.so"; {first}')
        if host.exists("/renames-left"):
            break
        assert site.manage(then) is None, number
        assert host.run(state, check=False).stdout == expected, number
    assert number > 2


@pytest.mark.slow
def test_a_full_disk_is_named(site):
    large = Tiny("large", "1.0-1", files={"/opt/large/file": os.urandom(1 << 20).hex()})
    repositories.use_only(site.host, site.publish("large", [large]))
    own = {"apt": ["/tmp", "/var/lib/apt/lists", "/var/cache/apt"], "dnf": ["/var/cache/dnf"]}
    for folder in (*own[site.manager], "/opt"):
        site.host.run(
            f"mkdir -p {folder} && mount -t tmpfs -o size=64k none {folder} && fallocate -l 64k {folder}/full"
        )
        assert site.manage('manager.install([Package("large")])') == "disk-full", folder
        site.host.run(f"umount {folder}")
    assert site.manage('manager.install([Package("large")])') is None


def host_files(host):
    return host.run("find /etc -name 'gpufleet-*'").stdout.split()
