"""Builds that take long: they outlive the controller, can be stopped, fit their memory, and run under Slurm."""

import json
import re
from pathlib import Path

import pytest

from support import projects, slurm
from support.building import Builds, results
from support.stacks import problem_ids
from support.waiting import wait_until

# It leaves the build's process group and session, as build servers do.
DAEMON = "setsid sh -c 'echo $$ >> \"$JOURNAL.daemons\"; exec sleep 600' >/dev/null 2>&1 &\n"
# Takes 60 MiB for a while, and plays the kernel: it kills itself if all the jobs together are over the limit.
HUNGRY_COMPILER = """\
import glob, os, signal, sys, time
held = b"x" * (60 << 20)
time.sleep(1)
jobs = [path for path in glob.glob("/proc/[0-9]*/cmdline") if open(path).read().startswith("python3\\0hungry")]
used = sum(int(open(path.replace("cmdline", "statm")).read().split()[1]) * 4096 for path in jobs)
if used > int(open("/sys/fs/cgroup/memory.max").read()):
    os.kill(os.getpid(), signal.SIGKILL)
os.execvp(sys.argv[1], sys.argv[1:])
"""
MAKEFILE = "all: a.s b.s\na.s b.s:\n\tcc -wrapper python3,hungry.py -S answer.c -o $@\n"


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_the_next_run_finishes_the_build_of_a_killed_controller(build, python, journal, tmp_path):
    options = {"path": projects.write(tmp_path / "source")}
    journal.hold.touch()
    first = build.start(options)
    wait_until(journal.builds)
    first.kill()

    second = build.start(options)
    wait_until(lambda: re.search(r"progress: .*building tiny \[1/2\] \(\d+:\d\d\)", second.output))
    journal.hold.unlink()

    [result] = results(second)
    assert (result["failed"], result["built"], projects.answer_of(python)) == (False, True, 42)
    assert len(journal.builds()) == 1


@pytest.mark.covers("cancel_build")
def test_cancelling_and_a_timeout_end_every_process_and_the_next_run_resumes(build, controller, journal, tmp_path):
    steps = [
        {"run": ["sh", "-c", f"echo first here 0 >> {journal.path}"]},
        {"run": ["sh", "-c", f'if [ -e "$JOURNAL.hold" ]; then {DAEMON} sleep 600; fi']},
        "pep517",
    ]
    (tmp_path / "recipe.yml").write_text(json.dumps({"steps": steps}))
    options = {"path": projects.write(tmp_path / "source"), "recipe": tmp_path / "recipe.yml"}
    daemons = tmp_path / "journal.daemons"
    journal.hold.touch()
    running = build.start(options)
    wait_until(lambda: daemons.exists() and daemons.read_text())

    tasks = [
        {"gpufleet.stack.cancel_build": {"name": "other"}},
        {"gpufleet.stack.cancel_build": {}, "check_mode": True},
        {"gpufleet.stack.cancel_build": {"name": "Tiny"}},
        {"gpufleet.stack.cancel_build": {}},
    ]
    cancels = controller.run_tasks(build.host, tasks).results()

    assert [[each["name"] for each in task.result["cancelled"]] for task in cancels] == [[], ["tiny"], ["tiny"], []]
    assert problem_ids(results(running)[0]) == ["cancelled"]
    assert problem_ids(build(**options, timeout=3)) == ["timeout"]
    # On a busy machine, the timeout may come before the second daemon has started.
    assert {is_running(pid) for pid in daemons.read_text().split()} == {False}

    journal.hold.unlink()
    finished = build(**options)
    assert (finished["built"], len(journal.builds("first"))) == (True, 1)


def test_the_network_is_tried_again(build, journal, tmp_path):
    flaky = '[ -e "$JOURNAL.tried" ] || { touch "$JOURNAL.tried"; echo "fatal: early EOF"; exit 128; }\n'
    assert build(path=projects.write(tmp_path / "source", {"before.sh": flaky}))["built"]
    assert len(journal.builds()) == 2


def test_jobs_fit_the_memory_limit_and_shrink_after_a_kill(make_host, controller, tmp_path):
    host = make_host(release=12, packages=slurm.PACKAGES)
    host.run(f"mount -t tmpfs limits /sys/fs/cgroup && echo {110 << 20} > /sys/fs/cgroup/memory.max")
    source = projects.write(
        tmp_path / "source", {"hungry.py": HUNGRY_COMPILER, "Makefile": MAKEFILE, "before.sh": "make"}
    )
    build = Builds(controller, host.variables(), {"name": "tiny", "path": source, "install": False})

    sized, shrunk = build.all({"memory_per_job_gib": 0.07}, {"jobs": 2, "env": {"ANOTHER": "key"}})

    assert "Killed" not in host.read(sized["log"])
    assert "Killed signal terminated" in host.read(shrunk["log"])
    for result in (sized, shrunk):
        assert json.loads(host.read(Path(result["wheel"]).with_name("provenance.json")))["jobs"] == 1


def test_with_a_launcher_the_build_is_a_slurm_job(make_host, controller, tmp_path):
    home = tmp_path / "home"
    home.mkdir(mode=0o777)
    home.chmod(0o777)
    login, node = (
        make_host(release=12, packages=slurm.PACKAGES, name=name, shares={home: "/shared"})
        for name in ("login", "node")
    )
    slurm.start_cluster([node], controller=login)
    login.run("rm /usr/bin/cc")
    journal = projects.Journal(home / "journal", "/shared/journal")
    source = projects.write(tmp_path / "source", {"before.sh": 'echo "job $SLURM_JOB_ID, $MAX_JOBS at once"'})
    variables = {
        **login.variables("user"),
        "gpufleet_prefix": "/shared/prefix",
        "gpufleet_work_dir": "/shared/work",
        "gpufleet_launcher": ["srun", "-p", slurm.PARTITION, "-c2", "--mem=2048"],
    }
    build = Builds(controller, variables, {"name": "tiny", "path": source, "env": journal.env})

    journal.hold.touch()
    running = build.start({})
    wait_until(journal.builds, timeout=300)
    assert login.run("squeue --noheader --format=%T").stdout.split() == ["RUNNING"]
    assert controller.run_module(variables, "cancel_build", {})["changed"]
    assert problem_ids(results(running)[0]) == ["cancelled"]
    wait_until(lambda: not login.run("squeue --noheader").stdout)

    journal.hold.unlink()
    result = build()
    assert result["built"], result["msg"]
    assert {host for host, _ in journal.builds()} == {"node"}
    assert re.search(r"job \d+, 1 at once", login.read(result["log"]))
