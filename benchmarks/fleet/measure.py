"""Times commands side by side, and counts the CPU and memory of whole process trees."""

from __future__ import annotations

import contextlib
import os
import re
import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from support import command_line
from support.playbooks import PROGRAMS, REPOSITORY, Controller


def machine_cpu_seconds() -> float:
    """Of the whole machine, which no detached worker can escape."""
    user, nice, system, _, _, interrupts, soft_interrupts = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + interrupts + soft_interrupts) / os.sysconf("SC_CLK_TCK")


def largest_process_megabytes() -> float:
    """Of all that have ended under this one."""
    time.sleep(1)
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6


def ansible(
    controller: Controller, program: str, inventory: Path, *arguments: object, unchanged: bool = False
) -> float:
    """Runs with the repository's ansible.cfg. Returns the peak MB of its processes, shared pages counted once."""
    environment = {name: value for name, value in controller.environment.items() if "CALLBACK" not in name}
    environment["ANSIBLE_SSH_ARGS"] = "-o ControlMaster=auto -o ControlPersist=30m"
    command, peak = [PROGRAMS / program, "-i", inventory, *map(str, arguments)], 0.0
    with (controller.folder / "output.txt").open("w+") as log:
        process = subprocess.Popen(
            command, cwd=REPOSITORY, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        while not _ended(process, within=1):
            peak = max(peak, sum(map(_proportional_size, _tree(process.pid))))
        log.seek(0)
        output = log.read()
    if process.returncode or (unchanged and re.search(r"changed=[1-9]", output)):
        raise SystemExit(f"{output[-6000:]}\nThat run failed, or changed a host that was converged.")
    return peak


def gpufleet(controller: Controller, command: str, inventory: Path) -> None:
    done = subprocess.run(
        [PROGRAMS / "gpufleet", command, "-i", inventory],
        cwd=controller.folder,
        env=command_line.environment(controller),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise SystemExit(f"{(done.stdout + done.stderr)[-6000:]}\nThat run failed.")


def without_package_settings(environment: Mapping[str, str], home: Path) -> dict[str, str]:
    """For pip and uv to know no index, link, constraint or cache of this machine."""
    kept = {name: value for name, value in environment.items() if not name.startswith(("PIP_", "UV_", "XDG_"))}
    return kept | {
        "HOME": str(home),
        "XDG_CONFIG_DIRS": str(home / ".config"),
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "UV_NO_CONFIG": "1",
    }


def side_by_side(contenders: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The median seconds of each. They take turns, so that a change in the machine's load meets them all."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            started = time.monotonic()
            run()
            times[name].append(time.monotonic() - started)
    for name, seconds in times.items():
        print(f"  {name}: {', '.join(f'{each:.2f}' for each in seconds)} s", flush=True)
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def judge(what: str, value: float, at_most: float | None = None, at_least: float | None = None) -> None:
    met = value <= at_most if at_most is not None else value >= (at_least or 0)
    target = f"at most {at_most}" if at_most is not None else f"at least {at_least}"
    print(f"  {what}: {value:.2f} (target: {target}; {'met' if met else 'MISSED'})", flush=True)


def _ended(process: subprocess.Popen[bytes], within: float) -> bool:
    deadline = time.monotonic() + within
    while process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.01)
    return process.poll() is not None


def _tree(pid: int) -> Iterator[int]:
    yield pid
    for children in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in children.read_text().split():
                yield from _tree(int(child))


def _proportional_size(pid: int) -> float:
    with contextlib.suppress(OSError):
        if found := re.search(r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE):
            return int(found[1]) * 1024 / 1e6
    return 0
