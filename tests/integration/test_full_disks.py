"""The prefix or work_dir runs out of space or inodes at a seeded random point, after preflight has passed."""

import pytest

from support import installers
from support.installers import PREFIX, WORK_DIR
from support.stacks import problem_ids
from support.trials import Trial

# The mount option that limits each, and the column of df that counts it.
LIMITS = {"size={}k": "used", "nr_inodes={}": "iused"}
UNLIMITED = "rw,size=30g,nr_inodes=1m"
# Faults at each of the install and the upgrade.
LONG = {
    "tensorrt_install": 5,
    "build_wheel": 4,
    "nvidia_library": 2,
    "pip_packages": 3,
    "stack_venv": 6,
    "system_packages": 2,
    "python_env": 2,
    "build_tool": 2,
    "cuda_runfile": 2,
    "cuda_toolkit": 1,
    "mpi_install": 2,
    "mpi_build": 2,
    "mpi_python": 2,
    "nccl_build": 2,
    "rocm_install": 2,
    "rocm_rccl": 1,
    "gpu_driver": 1,
}


@pytest.mark.slow
@pytest.mark.parametrize(("name", "faults"), LONG.items())
def test_a_full_disk_is_named_and_loses_nothing(make_host, controller, file_server, tmp_path, name, faults):
    trial = Trial(getattr(installers, name)(tmp_path, file_server), make_host, controller, name)
    host, failures = trial.host, 0

    for stage in trial.stages(to_the_end=False):
        host.checkpoint()
        before = move_to_own_disks(host)
        trial.undisturbed(stage)
        growth = {each: used(host, *each) - before[each] for each in before}
        for _ in range(faults):
            folder, limit = each = trial.random.choice([each for each in growth if growth[each] > 0])
            trial.rewind()
            room = int((growth[each] + 1) ** trial.random.random())
            options = limit.format(move_to_own_disks(host)[each] + room - 1 or 1)
            failures += fail_and_recover(trial, stage, folder, options)
        trial.rewind()
        trial.run(stage.task)
    assert failures


def fail_and_recover(trial, stage, folder, options):
    """False if the room was enough."""
    fault = (stage.name, folder, options)
    print(fault)
    trial.host.run(f"mount -o remount,{options} {folder}")
    [result] = trial.run({**stage.task, "ignore_errors": True}, gpufleet_ignore_problems=["disk-full"])
    if "problems" in result:
        assert problem_ids(result) == ["disk-full"], (fault, result["msg"])
    if stage.before:
        assert trial.case.working_version(trial.host) in (stage.before, stage.after), fault
    trial.host.run(f"mount -o remount,{UNLIMITED} {folder}")
    trial.run(stage.task)
    trial.assert_converged(stage, fault)
    return "problems" in result


def move_to_own_disks(host):
    """Returns what is used of each limit."""
    for folder in (PREFIX, WORK_DIR):
        host.run(
            f"mkdir -p {folder} /run/disk && mount -t tmpfs -o mode=755,{UNLIMITED} tmpfs /run/disk"
            f" && cp -a {folder}/. /run/disk && mount --bind /run/disk {folder} && umount /run/disk"
        )
    return {(folder, limit): used(host, folder, limit) for folder in (PREFIX, WORK_DIR) for limit in LIMITS}


def used(host, folder, limit):
    return int(host.run(f"df --output={LIMITS[limit]} {folder}").stdout.split()[-1])
