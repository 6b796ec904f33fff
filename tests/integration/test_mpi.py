"""Real MPIs, and each way in which they go wrong together."""

import json

import pytest

from support import conda
from support.mpi import HOST_PACKAGES, RANKS, converge, two_ranks
from support.stacks import USER_PREFIX, actions, in_stack, problem_ids

# What TensorRT-LLM does as it is imported, in a library that is linked to Open MPI.
SPLIT = """#include <mpi.h>
MPI_Comm local;
int split(void) { return MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &local); }
"""
USE_SPLIT = """-c 'from mpi4py import MPI; import ctypes; print("split", ctypes.CDLL("/split.so").split())'"""


@pytest.fixture
def mpi_host(make_host):
    def make(**options):
        host = make_host(packages=HOST_PACKAGES, **options)
        host.write("/ranks.py", RANKS)
        host.write("/split.c", SPLIT)
        return host

    return make


@pytest.fixture
def conda_host(mpi_host):
    """Procedure 1's host: the system's Open MPI, and a conda environment with MPICH and its mpi4py."""
    folder = conda.environment("mpich", conda.WITH_MPICH)
    host = mpi_host(binds={folder: "/mnt/conda"})
    conda.mount_writable(host, folder)
    host.write("/activate.sh", f"export PATH={folder}/bin:$PATH\n")
    host.conda = folder
    return host


def refusal(controller, host, **variables):
    variables = {f"gpufleet_{name}": value for name, value in variables.items()}
    failure = controller.run_playbook({"host": host.variables()}, variables=variables).failure()
    assert not host.exists("/usr/local/gpufleet")
    return failure


def output_of(host, command):
    return host.run(f"{command} 2>&1", check=False).stdout


def checks(run):
    listed = next(task.result["checks"] for task in run.results() if "checks" in task.result)
    return {(check["component"], check["name"]): check["status"] for check in listed}


def test_the_systems_open_mpi_runs_as_root_whatever_the_alternatives_say(mpi_host, controller):
    host = mpi_host()
    assert "attempt to run as root" in output_of(host, "mpiexec -n 2 true")
    host.run("update-alternatives --set mpirun /usr/bin/mpirun.mpich")
    host.run("ln -s /usr/lib/x86_64-linux-gnu/libmpi.so.40 /usr/local/lib/libmpi.so.12")
    mixed = refusal(controller, host, mpi={"method": "existing"})
    assert problem_ids(mixed) == ["mpi-mixed-implementations"]

    run = converge(controller, host, mpi={"implementation": "OpenMPI", "method": "system"})
    assert checks(run)["mpi", "run"] == checks(run)["mpi4py", "run"] == "passed"
    assert "/usr/local/lib/libmpi.so.12 leads to" in " ".join(run.output.split())
    assert two_ranks(host) == ["0/2", "1/2"]
    # The trap itself: the other launcher starts two ranks that each think they are alone, and succeeds.
    # Each gets a temporary folder, since two lone ranks race to make Open MPI's session folder in a shared one.
    alone = "sh -c 'TMPDIR=$(mktemp -d) python /ranks.py'"
    assert in_stack(host, f"mpiexec.mpich -n 2 {alone} | xargs") == "0/1 0/1"

    host.write(
        "/usr/local/mpi/bin/mpiexec",
        '#!/bin/sh\n[ $1 = --version ] && exec mpiexec.openmpi $1\nexec mpiexec.mpich "$@"\n',
        0o755,
    )
    verified = controller.run_module(host.variables(), "stack_verify", {"components": ["mpi"]})
    assert "did not see each other: rank 0 of 1" in verified["msg"]
    assert actions(controller.run_module(host.variables(), "mpi_install", {})) == ["repair"]
    assert two_ranks(host) == ["0/2", "1/2"]


def test_condas_mpich_beside_the_systems_open_mpi(conda_host, controller):
    host, python = conda_host, f"{conda_host.conda}/bin/python"
    host.run("mpicc.openmpi -shared -fPIC /split.c -o /split.so")
    assert "called before MPI_INIT" in output_of(host, f"{python} {USE_SPLIT}")
    link = f"-B {host.conda}/compiler_compat -shared -fPIC /split.c -Wl,--no-allow-shlib-undefined -o /linked.so"
    assert "needed by" in output_of(host, f"mpicc.openmpi {link}")

    stack = {"python": {"interpreter": python}, "environment_scripts": ["/activate.sh"]}
    refused = refusal(controller, host, mpi={}, **stack)
    assert problem_ids(refused) == ["mpi-mixed-implementations"]
    assert "conda's MPICH" in refused["msg"]

    converge(controller, host, mpi={"force": True}, **stack)
    assert host.run(f"{python} {USE_SPLIT}").stdout == "split 0\n"  # even without env.sh
    assert two_ranks(host) == ["0/2", "1/2"]
    assert (
        host.run(". /activate.sh && . /usr/local/gpufleet/env.sh && which mpiexec").stdout
        == "/usr/local/mpi/bin/mpiexec\n"
    )
    in_stack(host, f"mpicc {link}")


def test_an_mpi4py_whose_mpich_is_gone_is_named_and_replaced(conda_host, controller):
    host, python = conda_host, f"{conda_host.conda}/bin/python"
    host.run(f"cd {host.conda} && rm lib/libmpi* conda-meta/mpich-*")
    assert "libmpi.so.12: cannot open shared object file" in output_of(host, f"{python} /ranks.py")
    variables = {"gpufleet_mpi": {}, "gpufleet_python": {"interpreter": python}}
    failure = controller.run_playbook({"host": host.variables()}, variables=variables).failure()
    assert problem_ids(failure) == ["mpi-mixed-implementations"]
    assert "is for libmpi.so.12" in failure["msg"]

    assert actions(controller.run_module(host.variables(), "mpi_python", {"python": python, "force": True}))
    assert two_ranks(host) == ["0/2", "1/2"]
    assert host.run("find /usr/local /usr/lib -name libmpi.so.12").stdout == ""


def test_an_existing_wrapper_without_its_compiler(conda_host, controller):
    host = conda_host
    assert "conda-linux-gnu-cc: command not found" in output_of(host, f"{host.conda}/bin/mpicc --version")
    stack = {"python": {"interpreter": f"{host.conda}/bin/python"}, "environment_scripts": ["/activate.sh"]}
    refused = refusal(controller, host, mpi={"method": "existing", "implementation": "openmpi"}, **stack)
    assert problem_ids(refused) == ["mpi-mixed-implementations", "mpi-wrapper-compiler-missing"]

    converge(controller, host, mpi={"method": "existing", "compiler": "gcc"}, **stack)
    assert two_ranks(host) == ["0/2", "1/2"]
    assert "LD_LIBRARY_PATH" not in host.read("/usr/local/gpufleet/env.sh")


def test_without_root_the_system_method_gives_the_administrators_command(host, controller):
    failure = controller.run_module(host.variables("user"), "mpi_install", {})
    assert "sudo apt-get install -y libopenmpi-dev openmpi-bin" in failure["msg"]


@pytest.mark.slow
@pytest.mark.parametrize("implementation", ["mpich", "openmpi"])
def test_conda_gives_a_user_a_python_and_an_mpi(host, controller, implementation):
    """The host has no conda of its own, so the controller lends its micromamba."""
    host.write("/ranks.py", RANKS)
    converge(
        controller, host, "user", python={"version": "3.10"}, mpi={"implementation": implementation, "method": "conda"}
    )
    assert two_ranks(host, USER_PREFIX, "user") == ["0/2", "1/2"]
    assert in_stack(host, "python --version", USER_PREFIX, "user").startswith("Python 3.10.")
    exposed = host.run(f"ls {USER_PREFIX}/mpi/lib/").stdout.split()
    assert exposed
    assert all(name.startswith("libmpi") for name in exposed)
    assert json.loads(host.read(f"{USER_PREFIX}/gpufleet/receipts/mpi4py.json"))["version"].startswith("4.")
