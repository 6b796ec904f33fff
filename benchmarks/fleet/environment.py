"""What a Python environment with PyTorch costs: to install, to change, and to bring to a fleet."""

from __future__ import annotations

import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
from pathlib import Path

from support.commands import execute
from support.local import in_prefix
from support.playbooks import PROGRAMS, Controller

from . import measure
from .measure import judge, side_by_side
from .rig import rig
from .torch_index import LARGE, NEWER_SMALL, PYTHON_OF_HOSTS, SMALL, TorchIndex

_HOSTS, _HOSTS_AT_ONCE = 8, 2  # Each takes 5 GB, and as much again while it installs.


class _Machine:
    """This one. All that a contender writes, its caches too, goes into one folder."""

    def __init__(self, folder: Path, controller: Controller, index: TorchIndex) -> None:
        self._folder, self._controller, self._index = folder, controller, index
        self._prefix, self._venv = folder / "prefix", folder / "venv"
        self._python = self._venv / "bin/python"
        controller.environment = measure.without_package_settings(controller.environment, home=folder / "home")
        self.sizes: list[int] = []
        self.growths: list[float] = []
        self._before = 0
        self.empty()

    def empty(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        (self._folder / "home").mkdir(parents=True)
        os.sync()  # Or the next contender would wait for this one's writes.

    def tidy(self) -> None:
        self._index.take_copies_sent()
        self.empty()

    def make_venv(self) -> None:
        self._run(sys.executable, "-m", "venv", self._venv)

    def pip(self) -> None:
        self._run(self._python, "-m", "pip", "install", "--index-url", self._index.index, LARGE, SMALL)

    def uv(self) -> None:
        options = ["--compile-bytecode", "--python", self._python, "--default-index", self._index.index]
        self._run(PROGRAMS / "uv", "venv", "--python", sys.executable, self._venv)
        self._run(PROGRAMS / "uv", "pip", "install", *options, LARGE, SMALL)
        self._run(self._python, "-c", f"import {LARGE.partition('==')[0]}")

    def gpufleet(self, command: str, small: str) -> None:
        host = {
            "ansible_connection": "local",
            "ansible_python_interpreter": sys.executable,
            "gpufleet_prefix": self._prefix,
            "gpufleet_work_dir": self._folder / "work",
            "gpufleet_store": self._folder / "store",
        }
        inventory = self._controller.inventory({"local": host}, self._index.stack(small))
        measure.gpufleet(self._controller, command, inventory)

    def note_installation(self) -> None:
        self._require(SMALL)
        self.sizes.append(_bytes_on_disk(self._prefix))
        self._before = _bytes_on_disk(self._folder)
        os.sync()

    def note_change(self) -> None:
        self._require(NEWER_SMALL)
        self.growths.append((_bytes_on_disk(self._folder) - self._before) / self.sizes[-1])

    def note_rollback(self) -> None:
        self._require(SMALL)
        self.tidy()

    def _require(self, pin: str) -> None:
        name, version = pin.split("==")
        found = in_prefix(self._prefix, f"python -B -c 'import {name}; print({name}.__version__)'")
        if found != version:
            raise SystemExit(f"The stack has {name} {found}, and should have {version}.")

    def _run(self, *command: str | Path) -> None:
        done = subprocess.run(
            command, cwd=self._folder, env=self._controller.environment, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise SystemExit(f"{(done.stdout + done.stderr)[-6000:]}\nThat command failed.")


def against_uv_and_pip(folder: Path) -> None:
    with (
        TorchIndex(folder, sysconfig.get_python_version()) as index,
        contextlib.closing(Controller(folder / "controller")) as controller,
    ):
        machine = _Machine(folder / "machine", controller, index)
        with_pip = {"(a new venv)": machine.make_venv, "pip": machine.pip, "(tidying)": machine.tidy}
        seconds = side_by_side(with_pip, rounds=1)
        contenders = {
            "uv": machine.uv,
            "(tidying)": machine.tidy,
            "gpufleet": lambda: machine.gpufleet("apply", SMALL),
            "(measuring the disk)": machine.note_installation,
            "change": lambda: machine.gpufleet("apply", NEWER_SMALL),
            "(measuring it again)": machine.note_change,
            "rollback": lambda: machine.gpufleet("rollback", NEWER_SMALL),
            "(tidying again)": machine.note_rollback,
        }
        seconds |= side_by_side(contenders, rounds=3)
    print(f"  the environment: {statistics.median(machine.sizes) / 1e6:.0f} MB")
    print(f"  first installation, gpufleet / pip: {seconds['gpufleet'] / seconds['pip']:.2f}")
    judge("first installation, gpufleet / uv", seconds["gpufleet"] / seconds["uv"], at_most=1.3)
    judge("change / pip", seconds["change"] / seconds["pip"], at_most=0.25)
    judge("rollback / pip", seconds["rollback"] / seconds["pip"], at_most=0.25)
    judge("disk for the change, % of the environment", 100 * statistics.median(machine.growths), at_most=2)


def served_to_eight_hosts(folder: Path) -> None:
    with TorchIndex(folder, PYTHON_OF_HOSTS) as index:
        for _ in range(_HOSTS // _HOSTS_AT_ONCE):
            with rig(folder, _HOSTS_AT_ONCE, index.stack()) as wave:
                wave.forget_package_settings()
                wave.gpufleet("apply")
    print(f"  bytes served / the wheels' {index.size / 1e6:.0f} MB: {index.take_copies_sent():.2f}")
    judge("times that the index served a wheel", index.most_downloads(), at_most=1)


def _bytes_on_disk(folder: Path) -> int:
    """Hard links count once."""
    return int(execute("du", "--summarize", "--block-size=1", folder).split()[0])
