"""Compare build_wheel with plain `pip wheel` on generated Thrust kernels. Needs nvcc and ccache on PATH."""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from orphans import adopt_orphans
from usage import measure

SHORTEST_BASELINE_SECONDS = 120
# The least speed-up over pip. A cold build may be a tenth slower.
GOALS = {"cold": 1 / 1.1, "one file changed": 5.0, "unchanged": 50.0}
PYPROJECT = """\
[build-system]
requires = ["scikit-build-core"]
build-backend = "scikit_build_core.build"

[project]
name = "kernels"
version = "1.0"
"""
CMAKE = """\
cmake_minimum_required(VERSION 3.20)
project(kernels LANGUAGES CXX CUDA)
file(GLOB sources *.cu)
add_library(kernels SHARED ${sources})
install(TARGETS kernels LIBRARY DESTINATION kernels)
"""
KERNEL = """\
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

struct Order%(number)d {
    __device__ bool operator()(int a, int b) const { return (a ^ %(mask)d) < (b ^ %(mask)d); }
};
extern "C" void sort%(number)d(int *values, int count) {
    thrust::sort(thrust::device, values, values + count, Order%(number)d());
}
"""


def write_project(folder: Path, files: int) -> None:
    folder.mkdir()
    (folder / "pyproject.toml").write_text(PYPROJECT)
    (folder / "CMakeLists.txt").write_text(CMAKE)
    for number in range(files):
        (folder / f"sort{number}.cu").write_text(KERNEL % {"number": number, "mask": number})


def write_playbook(folder: Path, source: Path, target: str) -> Path:
    options = {
        "name": "kernels",
        "path": str(source),
        "python": sys.executable,
        "install": False,
        "gpu_targets": [target],
        "prefix": str(folder / "prefix"),
        "work_dir": str(folder / "work"),
    }
    variables = {"gpufleet_store": str(folder / "store"), "ansible_python_interpreter": sys.executable}
    play = {
        "hosts": "all",
        "gather_facts": False,
        "vars": variables,
        "tasks": [{"gpufleet.stack.build_wheel": options}],
    }
    (folder / "build.yml").write_text(json.dumps([play]))
    return folder / "build.yml"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=40, help="raise it until pip takes two minutes")
    parser.add_argument("--target", default="80", help="the GPU architecture's number")
    arguments = parser.parse_args()
    if not (shutil.which("nvcc") and shutil.which("ccache")):
        parser.error("nvcc and ccache must be on PATH")
    adopt_orphans()
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), Path(name, "source")
        write_project(source, arguments.files)
        playbook = write_playbook(folder, source, arguments.target)
        ours = [Path(sys.executable).with_name("ansible-playbook"), "-i", "localhost,", "-c", "local", playbook]
        pip = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", "-w", folder / "pip", source]
        # pip builds in a new folder each time, so it takes as long whatever has changed.
        baseline = measure(["env", f"CUDAARCHS={arguments.target}", *pip])
        usages = {"cold": measure(ours)}
        (source / "sort0.cu").write_text(KERNEL % {"number": 0, "mask": 12345})
        usages["one file changed"] = measure(ours)
        usages["unchanged"] = measure(ours)

    print(f"{arguments.files} CUDA files, {len(os.sched_getaffinity(0))} cores")
    print(f"{'':18}{'wall s':>8}{'CPU s':>8}{'wall gain':>11}{'CPU gain':>10}{'goal':>8}")
    print(f"{'pip wheel':18}{baseline.wall_seconds:8.1f}{baseline.cpu_seconds:8.1f}")
    missed = ["a baseline of two minutes"] if baseline.wall_seconds < SHORTEST_BASELINE_SECONDS else []
    for case, (wall, cpu) in usages.items():
        gains = f"{baseline.wall_seconds / wall:10.2f}x{baseline.cpu_seconds / cpu:9.2f}x{GOALS[case]:7.2f}x"
        print(f"{case:18}{wall:8.1f}{cpu:8.1f}{gains}")
        missed += [case] if baseline.wall_seconds / wall < GOALS[case] else []
    print(f"Goals MISSED: {', '.join(missed)}" if missed else "Goals met")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
