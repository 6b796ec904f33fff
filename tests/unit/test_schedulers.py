"""How the answers of scontrol, squeue and kubectl are read. Over SSH, their lines end as on a terminal."""

import time

import pytest
from ansible.errors import AnsibleConnectionFailure

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._base.process import Completed
from ansible_collections.gpufleet.stack.plugins.plugin_utils._execution.upgrade.schedulers import (
    Kubernetes,
    Slurm,
    slurm_reason,
)

NOTHING = Completed(0, "")
AWAY = Completed(1, "slurm_load_jobs error: Unable to contact slurm controller (connect failure)")


class Answers:
    """Gives its answers in turn, and keeps the commands."""

    def __init__(self, *answers):
        self.left, self.commands = list(answers), []

    def __call__(self, argv):
        self.commands.append(list(argv))
        answer = self.left.pop(0)
        if isinstance(answer, Exception):
            raise answer
        return answer


def node(state, reason=None):
    line = f"   Reason={reason} [slurm@2025-01-05T10:00:00]\r\n" if reason else ""
    return Completed(0, f"NodeName=gpu1\r\n   State={state} ThreadsPerCore=1\r\n{line}")


@pytest.fixture(autouse=True)
def _no_pauses(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


@pytest.mark.parametrize(
    ("state", "reason", "expected"),
    [
        ("MIXED", "", None),
        ("IDLE+CLOUD+POWERED_DOWN", "", None),
        ("IDLE+POWERING_DOWN", "", None),
        ("ALLOCATED+DRAIN", "   Reason=bad fan [slot 2] [root@2025-01-05T10:00:00]\n", "bad fan [slot 2]"),
        ("IDLE+DRAIN", "   Reason=bad fan [root@Ystday 10:00]\r\n", "bad fan"),
        ("DOWN*", "   Reason=Not responding [slurm@2025-01-05T10:00:00]\n", "Not responding"),
    ],
)
def test_why_slurm_has_a_node_out(state, reason, expected):
    assert slurm_reason(f"NodeName=gpu1 Arch=x86_64\n   State={state} ThreadsPerCore=1\n{reason}") == expected


def test_a_slurm_that_does_not_answer_is_not_taken_for_no_slurm():
    assert Slurm.find(lambda argv: Completed(1, "Node login not found"), ["login"]) is None
    with pytest.raises(StackError, match="Unable to contact"):
        Slurm.find(lambda argv: Completed(1, "slurm_load_node error: Unable to contact slurm controller"), ["gpu1"])


def test_a_node_is_found_by_its_alias():
    said = Completed(0, "scontrol: error: Ignoring obsolete FastSchedule=1 option\r\nn001 n001-b\r\n")
    assert Slurm.aliases(Answers(said), "rack1-u12") == ["n001", "n001-b"]


def test_a_node_that_is_only_down_is_drained_with_the_reason_that_it_has():
    run = Answers(node("DOWN+NOT_RESPONDING", "Not responding"), NOTHING, node("IDLE+DRAIN", "bad fan"))
    Slurm(run, "gpu1").drain()
    Slurm(run, "gpu1").drain()
    assert [argv[3:] for argv in run.commands if "update" in argv] == [["State=DRAIN", "Reason=Not responding"]]


def test_jobs_that_squeue_hides_are_waited_for():
    run, shown = Answers(Completed(0, "job:7\r\n"), NOTHING, node("MIXED+DRAIN"), NOTHING, node("IDLE+DRAIN")), []
    Slurm(run, "gpu1").wait(60, shown.append)
    assert shown == ["waiting for job 7 to finish", "waiting for jobs that squeue does not list to finish"]


def test_a_wait_outlasts_a_restart_of_slurm_and_a_dropped_connection():
    run = Answers(AWAY, AnsibleConnectionFailure("reset"), NOTHING, node("IDLE+DRAIN"))
    Slurm(run, "gpu1", patience=60).wait(60, print)
    assert not run.left
    with pytest.raises(StackError, match="Unable to contact"):
        Slurm(lambda argv: AWAY, "gpu1", patience=0.001).wait(60, print)


def test_a_refusal_is_not_waited_out():
    with pytest.raises(StackError, match="Invalid user id"):
        Slurm(Answers(node("IDLE"), Completed(1, "slurm_update error: Invalid user id")), "gpu1", patience=60).drain()


@pytest.mark.parametrize(
    ("said", "problem", "remedy"),
    [
        ('error when evicting pods/"a" -n "b": global timeout reached: 5s', "drain-timeout", "Let that end"),
        ('error when waiting for pod "a" to terminate: context deadline exceeded', "drain-timeout", "Let that end"),
        ("cannot delete Pods that declare no controller (use --force to override)", "scheduler-failed", "Delete those"),
        ('nodes "gpu1" is forbidden', "scheduler-failed", "Check the rights"),
    ],
)
def test_why_kubectl_could_not_drain(said, problem, remedy):
    with pytest.raises(StackError) as failed:
        Kubernetes(Answers(Completed(1, said)), "gpu1").wait(5, print)
    assert (failed.value.id, failed.value.remedy[: len(remedy)]) == (problem, remedy)
