"""Draining under Kubernetes, with the real kubectl, API server and etcd. The nodes have no kubelet."""

import contextlib
import json
import os
import socket
import subprocess

import pytest

from support import conda, tiny_nccl
from support.commands import execute
from support.stacks import problem_ids
from support.waiting import wait_until

pytestmark = pytest.mark.slow
PACKAGES = ("etcd", "kubernetes-server", "kubernetes-client")
TOKEN = "for-this-test-only"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def programs():
    return conda.environment("kubernetes", PACKAGES) / "bin"


@pytest.fixture
def kubectl(programs, tmp_path, controller):
    clients, peers, api = (f"127.0.0.1:{free_port()}" for _ in range(3))
    (tmp_path / "tokens.csv").write_text(f"{TOKEN},admin,1,system:masters\n")
    execute("openssl", "genrsa", "-out", tmp_path / "accounts.key", "2048")
    etcd = [
        f"--data-dir={tmp_path}/etcd",
        f"--listen-client-urls=http://{clients}",
        f"--listen-peer-urls=http://{peers}",
    ]
    server = [
        *(f"--etcd-servers=http://{clients}", "--bind-address=127.0.0.1", f"--secure-port={api.partition(':')[2]}"),
        *(f"--cert-dir={tmp_path}", f"--token-auth-file={tmp_path}/tokens.csv", "--service-account-issuer=test"),
        *(f"--service-account-{kind}-file={tmp_path}/accounts.key" for kind in ("key", "signing-key")),
        *("--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24"),
    ]
    cluster = {"server": f"https://{api}", "certificate-authority": f"{tmp_path}/apiserver.crt"}
    configuration = {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": TOKEN}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (tmp_path / "kubeconfig").write_text(json.dumps(configuration))
    settings = {"KUBECONFIG": str(tmp_path / "kubeconfig"), "KUBECACHEDIR": str(tmp_path / "cache")}
    controller.environment.update(settings)

    def run(*arguments, check=True, **options):
        options.update(env=os.environ | settings, capture_output=True, text=True, check=check)
        return subprocess.run([programs / "kubectl", *arguments], **options)

    with contextlib.ExitStack() as stack, (tmp_path / "servers.log").open("w") as log:
        for name, flags in (("etcd", [*etcd, f"--advertise-client-urls=http://{clients}"]), ("kube-apiserver", server)):
            process = stack.enter_context(subprocess.Popen([programs / name, *flags], stdout=log, stderr=log))
            stack.callback(process.kill)
        wait_until(lambda: run("get", "--raw=/readyz", check=False).returncode == 0, 300)
        yield run


def test_nodes_are_cordoned_for_the_switch_and_someone_elses_cordon_stays(
    make_host, controller, kubectl, programs, tmp_path
):
    hosts = {name: make_host(name=name) for name in ("ours", "theirs", "sick")}
    for name, host in hosts.items():
        host.write("/etc/kubernetes/kubelet.conf", "")
        kubectl("create", "-f-", input=json.dumps({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}}))
    kubectl("cordon", "theirs")
    connections = {name: host.variables() for name, host in hosts.items()}
    assert controller.run_playbook(connections, variables=tiny_nccl.declaration(tmp_path, "2.21.5")).rc == 0

    settings = {"gpufleet_scheduler_path": str(programs), "gpufleet_upgrade_check": "sh -c 'test $(hostname) != sick'"}
    run = controller.run_playbook(
        connections, "playbooks/upgrade.yml", (), tiny_nccl.declaration(tmp_path, "2.23.4") | settings
    )

    nodes = {node["metadata"]["name"]: node for node in json.loads(kubectl("get", "nodes", "-ojson").stdout)["items"]}
    marks = {name: node["metadata"].get("annotations", {}).get("gpufleet/drained") for name, node in nodes.items()}
    assert {name for name, node in nodes.items() if node["spec"].get("unschedulable")} == {"theirs", "sick"}
    assert (marks["ours"], marks["theirs"]) == (None, None)
    assert marks["sick"].startswith("gpufleet upgrade failed: The site's own check failed")
    assert problem_ids(run.failure("sick"))[-1] == "left-drained"
    assert [os.readlink(host.path("/usr/local/nccl")) for host in hosts.values()] == ["nccl-2.23.4"] * 2 + [
        "nccl-2.21.5"
    ]
