"""Test hosts with a controller, and the stack that the rows install."""

from __future__ import annotations

import contextlib
import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support import nvidia_libraries as nvidia
from support.hosts import Host
from support.playbooks import Controller
from support.servers import FileServer
from support.stacks import runfile_options

from . import measure

BASELINE = Path(__file__).with_name("baseline.yml")
PACKAGES = ("curl", "libopenmpi-dev", "openmpi-bin", "python3-apt", "python3-dev", "python3-packaging")


class Rig:
    def __init__(self, hosts: list[Host], controller: Controller, variables: dict[str, Any]) -> None:
        self.hosts, self._controller = hosts, controller
        self._inventory = controller.inventory({host.name: host.variables() for host in hosts}, variables)

    def module(self, name: str = "ping") -> float:
        return measure.ansible(self._controller, "ansible", self._inventory, "all", "-m", name)

    def playbook(self, *arguments: object, unchanged: bool = False) -> float:
        return measure.ansible(self._controller, "ansible-playbook", self._inventory, *arguments, unchanged=unchanged)

    def gpufleet(self, command: str) -> None:
        measure.gpufleet(self._controller, command, self._inventory)

    def forget_package_settings(self) -> None:
        """From here on, packages come only from the index that the stack declares."""
        home = self._controller.folder / "home"
        home.mkdir()
        self._controller.environment = measure.without_package_settings(self._controller.environment, home)
        for host in self.hosts:
            host.write("/etc/pip.conf", "[global]\ndisable-pip-version-check = true\n")

    def end_sshd(self) -> None:
        """What still runs when a host stops is reaped by the kernel, and its memory goes uncounted."""
        self._controller.close()
        for host in self.hosts:
            host.run("pid=$(cat /run/sshd.pid); while pgrep --parent $pid; do sleep 0.05; done; kill $pid")


@contextlib.contextmanager
def rig(folder: Path, count: int, variables: dict[str, Any], image: Path | None = None) -> Iterator[Rig]:
    """Only the controller's store outlasts it. Its SSH connections are open when the block starts."""
    with contextlib.ExitStack() as stack:
        hosts = [stack.enter_context(Host(packages=PACKAGES, name=f"gpu{n:03}", image=image)) for n in range(count)]
        stack.callback(shutil.rmtree, folder / "controller")
        controller = stack.enter_context(contextlib.closing(Controller(folder / "controller")))
        made = Rig(hosts, controller, {"gpufleet_store": folder / "store", **variables})
        made.module()
        yield made


def cuda_and_wheel(server: FileServer, name: str, project: Path) -> dict[str, Any]:
    with tarfile.open(server.folder / f"{name}-1.0.tar.gz", "w:gz") as sdist:
        sdist.add(project, f"{name}-1.0")
    wheel = {"name": name, "sdist": f"{server.url}/{name}-1.0.tar.gz", "gpu_targets": ["sm_80"]}
    return {"gpufleet_cuda": runfile_options(server=server), "gpufleet_wheels": [wheel]}


def libraries_and_mpi(server: FileServer) -> dict[str, Any]:
    return {
        "gpufleet_tensorrt": nvidia.options_for(nvidia.tensorrt_archive(), nvidia.TENSORRT, server),
        "gpufleet_libraries": {"cudnn": nvidia.options_for(nvidia.cudnn_archive(), nvidia.CUDNN, server)},
        "gpufleet_mpi": {"implementation": "openmpi", "method": "system"},
    }
