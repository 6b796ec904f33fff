"""Rolling upgrades, under the real Slurm and with no scheduler."""

import os
import re

import pytest

from support import slurm, tiny_nccl
from support.command_line import document, moves
from support.driver_packages import publish_nvidia
from support.driver_site import NEW, OLD, debian_machine, driver_debs, mirrored
from support.roots import write_files
from support.stacks import in_stack, problem_ids
from support.waiting import wait_until

FIRST, SECOND, BROKEN = "2.21.5", "2.23.4", "2.24.3"
UPGRADE = "playbooks/upgrade.yml"
REFUSE_THE_BROKEN_ONE = ["sh", "-c", '! grep "NCCL_MINOR 24" "$NCCL_HOME/include/nccl.h"']
NOT_TWO = ["python", "-c", "import demo; assert demo.VERSION != '2.0'"]
JOB = "sbatch --nodelist=gpu3 --wrap 'until [ -e /run/finish ]; do sleep 0.2; done; readlink /usr/local/nccl >/run/saw'"


def active(host, prefix="/usr/local"):
    return os.readlink(host.path(f"{prefix}/nccl")).removeprefix("nccl-")


def connections(hosts):
    return {host.name: host.variables() for host in hosts}


def outages(controller_host):
    """From Slurm's own log: the nodes that were out of service after each change."""
    out, history = set(), []
    for node, state in re.findall(
        r"node (\w+) state set to (\w+)", controller_host.read("/var/log/slurm/slurmctld.log")
    ):
        (out.add if state.startswith("DRAIN") else out.discard)(node)
        history.append(set(out))
    return history


def test_four_nodes_under_slurm(make_host, controller, tmp_path):
    nodes = [make_host(name=f"gpu{number}", packages=slurm.PACKAGES) for number in (1, 2, 3, 4)]
    head, busy = nodes[0], nodes[2]
    slurm.start_cluster(nodes)
    assert controller.run_playbook(connections(nodes), variables=tiny_nccl.declaration(tmp_path, FIRST)).rc == 0
    head.run(JOB)
    wait_until(lambda: slurm.node_states(head)["gpu3"] == "mixed")

    variables = tiny_nccl.declaration(tmp_path, SECOND) | {"gpufleet_upgrade_batch": 2}
    started = controller.start(connections(nodes), UPGRADE, variables=variables)
    wait_until(lambda: slurm.node_states(head)["gpu3"] == "draining" or started.process.poll() is not None, 600)
    assert [active(node) for node in nodes] == [SECOND, FIRST, FIRST, FIRST], started.output
    assert nodes[3].exists(f"/usr/local/nccl-{SECOND}")

    # The controller dies with a batch drained. The next run takes that batch first, and carries on.
    wait_until(lambda: slurm.node_states(head)["gpu2"] == "drained")
    started.kill()
    busy.write("/run/finish", "")
    finished = controller.run_playbook(
        connections(nodes), UPGRADE, variables=variables | {"gpufleet_upgrade_canary": 0}
    )
    assert finished.rc == 0
    assert busy.read("/run/saw") == f"nccl-{FIRST}\n"
    assert [active(node) for node in nodes] == [SECOND] * 4
    wait_until(lambda: set(slurm.node_states(head).values()) == {"idle"})
    history = outages(head)
    assert all(any(out <= batch for batch in ({"gpu1"}, {"gpu2", "gpu3"}, {"gpu4"})) for out in history)
    assert set().union(*history) == {"gpu1", "gpu2", "gpu3", "gpu4"}

    # A broken version stops at the canary, which someone else had drained.
    head.run("scontrol update NodeName=gpu1 State=DRAIN Reason='bad fan'")
    broken = tiny_nccl.declaration(tmp_path, BROKEN) | {"gpufleet_upgrade_check": REFUSE_THE_BROKEN_ONE}
    inventory = controller.inventory(connections(nodes), broken)
    hosts = document(controller, "upgrade", "-i", inventory, "--max-failures", "2", status=1)["hosts"]
    assert problem_ids(hosts["gpu1"]) == ["command-failed", "rolled-back"]
    assert [move[2:] for move in moves(hosts["gpu1"])][-2:] == [(SECOND, BROKEN), (BROKEN, SECOND)]
    assert [problem_ids(hosts[name]) for name in ("gpu2", "gpu3", "gpu4")] == [["upgrade-stopped"]] * 3
    assert [active(node) for node in nodes] == [SECOND] * 4
    assert outages(head)[len(history) :] == [{"gpu1"}]
    assert head.run("sinfo --noheader --list-reasons --format=%n:%E").stdout.strip() == "gpu1:bad fan"


@pytest.mark.slow
def test_hosts_that_share_a_prefix_switch_together(make_host, controller, tmp_path):
    (tmp_path / "nfs").mkdir()
    hosts = [make_host(name=name, shares={tmp_path / "nfs": "/nfs"}) for name in ("a", "b")]

    def declared(version, **more):
        return tiny_nccl.declaration(tmp_path, version) | {
            "gpufleet_prefix": "/nfs",
            "gpufleet_upgrade_batch": 1,
            **more,
        }

    assert controller.run_playbook(connections(hosts), variables=declared(FIRST)).rc == 0
    job = hosts[1].run("touch /dev/nvidia0; setsid sleep 900 </dev/nvidia0 &>/dev/null & echo $!").stdout.strip()
    waited = controller.run_playbook(
        connections(hosts), UPGRADE, (), declared(SECOND, gpufleet_upgrade_drain_timeout=0)
    )
    assert (problem_ids(waited.failure("a")), problem_ids(waited.failure("b"))) == (
        ["sharer-failed"],
        ["drain-timeout"],
    )
    assert active(hosts[0], "/nfs") == FIRST

    alone = controller.run_playbook(connections(hosts), UPGRADE, ["--limit=a"], declared(SECOND))
    assert problem_ids(alone.failure("a")) == ["sharer-absent"]

    hosts[1].run(f"kill {job}")
    inventory = controller.inventory(connections(hosts), declared(SECOND))
    foreseen = document(controller, "upgrade", "-i", inventory, "--dry-run")
    assert (foreseen["waves"], moves(foreseen["hosts"]["b"])) == ([["a", "b"]], [("nccl", "activate", FIRST, SECOND)])
    assert active(hosts[0], "/nfs") == FIRST
    assert controller.run_playbook(connections(hosts), UPGRADE, (), declared(SECOND)).rc == 0
    assert active(hosts[0], "/nfs") == SECOND


@pytest.fixture
def machine(make_host, tmp_path, file_server):
    with debian_machine(make_host, tmp_path / "machine", file_server) as machine:
        yield machine


@pytest.mark.slow
def test_a_driver_that_does_not_load_is_rolled_back(machine, controller, file_server):
    hosts = {"host": machine.host.variables()}
    publish_nvidia(file_server.folder, [OLD, NEW])
    assert not controller.run_module(hosts["host"], "gpu_driver", {"version": OLD}, False, mirrored(file_server))[
        "failed"
    ]
    before = driver_debs(machine.host)
    machine.host.write("/etc/unloadable", f"{NEW}\n")
    variables = {"gpufleet_driver": {"version": "560"}, **mirrored(file_server)}

    assert problem_ids(controller.run_playbook(hosts, UPGRADE, (), variables).failure()) == ["reboot-needed"]
    run = controller.run_playbook(hosts, UPGRADE, (), variables | {"gpufleet_reboot": True})

    assert problem_ids(run.failure())[-1] == "rolled-back"
    assert "could not insert 'nvidia'" in run.failure()["msg"]
    assert (machine.loaded, driver_debs(machine.host)) == (OLD, before)


@pytest.mark.slow
def test_a_wheel_is_built_before_the_drain_and_rolled_back_after_a_failure(host, controller, tmp_path):
    def declared(version):
        project = f'[project]\nname = "demo"\nversion = "{version}"\n'
        write_files(tmp_path / version, {"pyproject.toml": project, "demo.py": f"VERSION = {version!r}\n"})
        return {"gpufleet_wheels": [{"name": "demo", "path": str(tmp_path / version)}]}

    def installed():
        return in_stack(host, "python -c 'import demo; print(demo.VERSION)'")

    hosts = connections([host])
    assert controller.run_playbook(hosts, variables=declared("1.0")).rc == 0
    job = host.run("touch /dev/nvidia0; setsid sleep 900 </dev/nvidia0 &>/dev/null & echo $!").stdout.strip()
    started = controller.start(hosts, UPGRADE, variables=declared("2.0") | {"gpufleet_upgrade_check": NOT_TWO})
    wait_until(lambda: "release the GPUs" in started.output or started.process.poll() is not None, 600)
    assert installed() == "1.0"
    assert host.run("find /root/.cache/gpufleet/builds -name 'demo-2.0-*.whl'").stdout
    host.run(f"kill {job}")

    assert problem_ids(started.wait().failure(host.name)) == ["command-failed", "rolled-back"]
    assert installed() == "1.0"
    assert controller.run_playbook(hosts, UPGRADE, variables=declared("2.0")).rc == 0
    assert installed() == "2.0"


@pytest.mark.covers("stack_upgrade")
def test_a_host_that_cannot_be_staged_does_not_hold_up_one_that_is(controller, local_host, tmp_path):
    stack = tiny_nccl.declaration(tmp_path, SECOND)
    damaged = {"nccl": stack["gpufleet_libraries"]["nccl"] | {"checksum": f"sha256:{'0' * 64}"}}
    hosts = {"staged": local_host, "damaged": local_host | {"gpufleet_prefix": tmp_path / "other"}}
    hosts["damaged"]["gpufleet_libraries"] = damaged
    assert controller.run_playbook({"staged": local_host}, variables=stack | {"gpufleet_activate": False}).rc == 0

    run = controller.run_playbook(hosts, UPGRADE, variables=stack | {"gpufleet_scheduler": "none"})

    assert {name: stats.failed for name, stats in run.stats.items()} == {"staged": 0, "damaged": 1}
    assert os.readlink(tmp_path / "prefix/nccl") == f"nccl-{SECOND}"


@pytest.mark.slow
def test_a_node_with_an_alias_a_filter_on_squeue_and_then_one_that_is_down(make_host, controller, tmp_path):
    node = make_host(name="gpu3", packages=slurm.PACKAGES)
    slurm.start_cluster([node])
    node.run(JOB)
    wait_until(lambda: slurm.node_states(node)["gpu3"] == "mixed")
    node.run("hostname rack1 && sed -i 's/^NodeName=gpu3/& NodeHostname=rack1/' /etc/slurm/slurm.conf")
    node.write("/root/.bashrc", "export SQUEUE_USERS=nobody\n")
    variables = tiny_nccl.declaration(tmp_path, FIRST) | {"gpufleet_upgrade_drain_timeout": 0}

    busy = controller.run_playbook({"host": node.variables()}, UPGRADE, variables=variables).failure()
    assert (problem_ids(busy), "gpu3 still ran jobs that squeue does not list" in busy["msg"]) == (
        ["drain-timeout"],
        True,
    )

    node.write("/run/finish", "")
    wait_until(lambda: slurm.node_states(node)["gpu3"] == "idle")
    node.run("kill -STOP $(cat /run/slurmd.pid)")  # Its next registration would return the node to service.
    node.run("scontrol update NodeName=gpu3 State=DOWN Reason='bad fan'")
    assert controller.run_playbook({"host": node.variables()}, UPGRADE, variables=variables).rc == 0
    assert re.search(r"State=\S*DRAIN.*Reason=bad fan \[", node.run("scontrol show node gpu3").stdout, re.DOTALL)
