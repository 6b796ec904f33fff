"""Compare build_wheel with `pip wheel --no-build-isolation` on the real causal-conv1d, for one GPU architecture."""

import argparse
import json
import os
import shutil
import sys
from pathlib import Path

from orphans import adopt_orphans
from usage import Usage, measure

COLD_CPU_GOAL = 6.0
UNCHANGED_WALL_GOAL = 300.0


def pip_side(arguments: argparse.Namespace) -> Usage:
    """Takes more than an hour of CPU time, so a folder that has its result is not measured again."""
    result = arguments.folder / "pip.json"
    if not result.exists():
        [headers] = arguments.venv.glob("lib/python*/site-packages/nvidia/cu13/include")
        variables = [
            "CAUSAL_CONV1D_FORCE_BUILD=TRUE",
            f"CUDA_HOME={arguments.toolkit}",
            f"CPLUS_INCLUDE_PATH={headers}",
            f"MAX_JOBS={arguments.jobs}",
            f"PATH={arguments.venv}/bin:{arguments.toolkit}/bin:/usr/bin:/bin",
            f"TORCH_CUDA_ARCH_LIST={int(arguments.target) / 10}",
        ]
        pip = [arguments.venv / "bin/python", "-m", "pip", "wheel", "--no-build-isolation", "--no-deps"]
        usage = measure(["env", *variables, *pip, "--no-cache-dir", "-w", arguments.folder / "pip", arguments.sdist])
        result.write_text(json.dumps(usage))
    return Usage(*json.loads(result.read_text()))


def our_side(arguments: argparse.Namespace) -> tuple[Usage, Usage]:
    """Cold, then unchanged."""
    folder = arguments.folder / "gpufleet"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    options = {
        "name": "causal-conv1d",
        "recipe": "causal-conv1d",
        "sdist": str(arguments.sdist),
        "python": str(arguments.venv / "bin/python"),
        "cuda_home": str(arguments.toolkit),
        "install": False,
        "gpu_targets": [f"sm_{arguments.target}"],
        "jobs": arguments.jobs,
        "prefix": str(folder / "prefix"),
        "work_dir": str(folder / "work"),
    }
    play = {
        "hosts": "all",
        "gather_facts": False,
        "vars": {"gpufleet_store": str(folder / "store"), "ansible_python_interpreter": sys.executable},
        "tasks": [{"gpufleet.stack.build_wheel": options}],
    }
    (folder / "build.yml").write_text(json.dumps([play]))
    ansible = Path(sys.executable).with_name("ansible-playbook")
    command: list[str | Path] = [ansible, "-i", "localhost,", "-c", "local", folder / "build.yml"]
    return measure(command), measure(command)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sdist", type=Path, required=True, help="the source archive of causal-conv1d 1.7.0")
    parser.add_argument("--venv", type=Path, required=True, help="with torch 2.14.1, ninja, setuptools and packaging")
    parser.add_argument("--toolkit", type=Path, required=True, help="a CUDA 13.0 toolkit, which both sides use")
    parser.add_argument("--folder", type=Path, required=True, help="where the builds run, and pip's result is kept")
    parser.add_argument("--target", default="90", help="the GPU architecture's number")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--pip-only", action="store_true", help="measure pip's side and stop")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    adopt_orphans()
    pip = pip_side(arguments)
    print(f"{'':12}{'wall s':>9}{'CPU s':>9}\n{'pip wheel':12}{pip.wall_seconds:9.1f}{pip.cpu_seconds:9.1f}")
    if arguments.pip_only:
        return 0
    cold, unchanged = our_side(arguments)
    # pip builds in a new folder each time, so it takes as long when nothing has changed. It is credited with the
    # least time that its work could take on these cores, so that other load on the machine cannot flatter us.
    least_wall = pip.cpu_seconds / len(os.sched_getaffinity(0))
    rows = [
        ("cold", cold, pip.cpu_seconds / cold.cpu_seconds, "less CPU time", COLD_CPU_GOAL),
        ("unchanged", unchanged, least_wall / unchanged.wall_seconds, "faster", UNCHANGED_WALL_GOAL),
    ]
    for case, (wall, cpu), gain, what, goal in rows:
        print(f"{case:12}{wall:9.1f}{cpu:9.1f}  {gain:.1f}x {what} (goal: {goal:.0f}x)")
    missed = [case for case, _, gain, _, goal in rows if gain < goal]
    print(f"Goals MISSED: {', '.join(missed)}" if missed else "Goals met")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
