"""Faults around a build, over SSH: damage to what is stored, a full disk, and credentials."""

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.files import sha256_file
from support import projects
from support.package_index import publish
from support.servers import FileServer, GitServer
from support.servers.git import make_repository
from support.stacks import actions, problem_ids

pytestmark = pytest.mark.slow
WORK_DIR = "/root/.cache/gpufleet"


@pytest.fixture
def run(host, controller):
    host.run(projects.LIGHT_PYTHON)

    def call(**options):
        return controller.run_module(
            host.variables(), "build_wheel", {"name": "tiny", "python": projects.PYTHON, **options}
        )

    return call


def answer(host):
    return int(host.run(f"{projects.PYTHON} -c 'import tiny; print(tiny.answer())'").stdout)


def test_a_damaged_wheel_comes_from_the_store_and_a_damaged_store_is_filled_again(host, controller, run, tmp_path):
    source = projects.write(tmp_path / "source")
    wheel = run(path=source)["wheel"]
    [stored] = controller.store.glob("builds/*/*.whl")
    damage = f"find {WORK_DIR} {wheel} -type f -name '*tiny*.whl' -o -name '*.tar.gz' | xargs truncate -s 100"

    host.run(damage)
    repaired = run(path=source)
    assert (actions(repaired), repaired["built"]) == (["repair"], False)
    host.run(f"python3 -m zipfile -t {wheel}")

    host.run(damage)
    for path in (stored, *controller.store.glob("downloads/*/*.tar.gz")):
        path.write_bytes(path.read_bytes()[:100])
    rebuilt = run(path=source)
    assert (actions(rebuilt), rebuilt["built"], answer(host)) == (["repair"], True, 42)
    assert host.run(f"sha256sum < {wheel}").stdout.split()[0] == sha256_file(stored)


def test_a_build_that_fills_the_disk_says_so_and_goes_on_when_there_is_room(host, run, tmp_path):
    host.run(f"mkdir -p {WORK_DIR} && mount -t tmpfs -o mode=700,size=30g tmpfs {WORK_DIR}")
    run(path=projects.write(tmp_path / "old"))
    fill = f"[ -e /run/roomy ] || {{ mount -o remount,size=8m {WORK_DIR}; seq 20000; cat /dev/zero > big.o; }}\n"
    source = projects.write(tmp_path / "new", {"before.sh": fill}, answer=43)

    assert (problem_ids(run(path=source)), answer(host)) == (["disk-full"], 42)

    host.run(f"touch /run/roomy && mount -o remount,size=30g {WORK_DIR}")
    assert (run(path=source)["built"], answer(host)) == (True, 43)


@pytest.mark.parametrize("download", ["host", "controller"])
def test_a_token_of_git_or_an_index_is_shown_and_stored_nowhere(host, controller, tmp_path, download):
    token = "tok3n-of-the-lab"
    host.run(projects.LIGHT_PYTHON)
    make_repository(tmp_path / "git/tiny", projects.files() | {"before.sh": "env; git config --list"}, tags=["v1"])
    with (
        GitServer(tmp_path / "git", auth=("robot", token)) as git,
        FileServer(tmp_path / "index", auth=("robot", token)) as pip,
    ):
        index = publish(pip, "simple", projects.sdist(tmp_path, "other"))
        index, address = (url.replace("://", f"://robot:{token}@") for url in (index, git.url))
        wheels = [
            {"name": "tiny", "git": f"{address}/tiny", "ref": "v1", "env": {"FROM": address}, "keep_tree": True},
            {"name": "other", "sdist": "other==1.0"},
            {"name": "gone", "git": f"{address}/gone"},
        ]
        variables = {
            "gpufleet_wheels": [{**each, "python": projects.PYTHON} for each in wheels],
            "gpufleet_indexes": {"url": index},
            "gpufleet_download": download,
        }
        run = controller.run_playbook({"host": host.variables()}, args=["-vvv", "--diff"], variables=variables)

    assert ("/gone" in run.failure()["msg"], answer(host)) == (True, 42)
    assert host.run(f"{projects.PYTHON} -c 'import other'").returncode == 0
    assert token not in run.output + repr(run.results())
    assert host.run(f"grep -rl {token} /usr/local /opt /root /tmp /var/log", check=False).stdout == ""
    assert not [path for path in controller.store.rglob("*") if path.is_file() and token.encode() in path.read_bytes()]
