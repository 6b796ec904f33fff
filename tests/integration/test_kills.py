"""kill -9 at seeded random moments. Each place in the code that changes something is as likely as any other."""

import collections
import json
from pathlib import Path

import pytest

from support import installers
from support.trials import Trial

KILL_SWITCH = Path(installers.__file__).parent / "scripts" / "kill_switch.py"
SITE = "/usr/lib/python3/dist-packages"
ORDER, PLACES = "/dev/shm/kill-order", "/dev/shm/kill-places"
AS_A_MODULE = "'GPUFLEET_JOB' not in os.environ"
# Kills at each stage: install, repair, upgrade, rollback and removal, as far as a module has them.
QUICK = {"tensorrt_install": 1}
LONG = {
    "tensorrt_install": 10,
    "build_wheel": 5,
    "nvidia_library": 3,
    "pip_packages": 5,
    "stack_venv": 10,
    "system_packages": 6,
    "python_env": 3,
    "build_tool": 2,
    "cuda_runfile": 3,
    "cuda_toolkit": 1,
    "mpi_install": 2,
    "mpi_build": 3,
    "mpi_python": 2,
    "nccl_build": 2,
    "rocm_install": 3,
    "rocm_rccl": 1,
    "gpu_driver": 3,
}
CASES = [*QUICK.items(), *(pytest.param(*each, marks=pytest.mark.slow) for each in LONG.items())]


@pytest.mark.parametrize(("name", "kills"), CASES)
def test_a_kill_leaves_a_working_version_and_the_next_run_converges(
    make_host, controller, file_server, tmp_path, name, kills
):
    trial = Trial(getattr(installers, name)(tmp_path, file_server), make_host, controller, f"{name} {kills}")
    # Root's umask must not keep other users from the stack.
    trial.host.write(f"{SITE}/kill_switch.pth", f"import kill_switch, os; {AS_A_MODULE} and os.umask(0o077)\n")
    trial.host.write(f"{SITE}/kill_switch.py", KILL_SWITCH.read_text())

    for stage in trial.stages():
        trial.host.checkpoint()
        trial.host.write(ORDER, "{}")
        trial.undisturbed(stage)
        places = collections.Counter(trial.host.read(PLACES).splitlines())
        landed = 0
        while landed < kills:
            landed += kill_and_recover(trial, stage, choose_order(trial.random, places))


def choose_order(random, places):
    place = random.choice(sorted(places))
    skip, delay = random.randrange(places[place]), random.choice([0, 0.01, 0.05, 0.3, 1])
    return {"place": place, "skip": skip, "delay": delay, "whole_group": random.random() < 0.5}


def kill_and_recover(trial, stage, order):
    """False if the kill missed: a command may end before the delay does."""
    trial.rewind()
    trial.host.write(ORDER, json.dumps(order))
    look = f"test -e {ORDER} && echo missed; rm -f {ORDER}; ({trial.case.check}) || :"
    print(stage.name, order)
    killed, between, _ = trial.run({**stage.task, "ignore_errors": True}, {"shell": look}, stage.task)
    landed = not between["stdout"].startswith("missed")
    if landed:
        # The last moments come after the result is out.
        assert "killed" in killed["msg"] if "problems" in killed else between["stdout"] == stage.after, order
        # pip and dpkg replace files where they stand, and can be killed between two of them.
        is_atomic = trial.case.side_by_side or trial.case.switches_at_once
        if stage.before and (is_atomic or not (order["delay"] and "Popen" in order["place"])):
            assert between["stdout"] in (stage.before, stage.after), (stage.name, order)
    trial.assert_converged(stage, order)
    return landed
