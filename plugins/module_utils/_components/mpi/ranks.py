"""Starts two ranks on this host, and checks that they found each other."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Mapping, Sequence, TypedDict

from ..._base.errors import StackError
from ..._base.process import Argument
from ..._runtime.session import Session, command_error
from ..._state.receipts import Receipt

AS_ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
# Two ranks have to start on one core, and in a container with no ssh. Open MPI 4 and 5 name these differently.
_ANYWHERE = {
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
}
_NO_SSH = {"OMPI_MCA_plm_rsh_agent": "false", "PRTE_MCA_plm_ssh_agent": "false"}
_SECONDS = 300


class Details(TypedDict, total=False):
    implementation: str
    soname: str
    release: str
    key: str
    python: str
    """In the receipt of mpi4py."""


def run_two(session: Session, mpi: Receipt, command: Sequence[Argument], env: Mapping[str, str]) -> str:
    """Each rank of `command` prints `rank R of N sums S`, where S adds up R + 1 over all ranks."""
    env = {**_ANYWHERE, **(AS_ROOT if os.geteuid() == 0 else {}), **({} if session.which("ssh") else _NO_SSH), **env}
    here = ["-launcher", "fork", "-hosts", "127.0.0.1"] if mpi.details_as(Details)["implementation"] == "mpich" else []
    argv = [Path(mpi.path, "bin", "mpiexec"), *here, "-n", "2", *command]
    done = session.run(argv, "Starting two ranks", env=env, check=False, timeout=_SECONDS)
    output = done.output
    reports = sorted(re.findall(r"rank \d+ of \d+ sums \d+", output))
    # Of two ranks that each run alone, one may die in the race for Open MPI's session folder.
    if done.status and "rank 0 of 1 sums 1" not in reports:
        raise command_error("Starting two ranks", done)
    if reports != ["rank 0 of 2 sums 3", "rank 1 of 2 sums 3"]:
        # This is how a launcher fails with another MPI's library: each rank runs alone, and exits with 0.
        message = f"Two ranks were started, and did not see each other: {'; '.join(reports) or output[-200:]}."
        raise StackError("mpi-mixed-implementations", message, "Keep one MPI on PATH and LD_LIBRARY_PATH.")
    return "two ranks see each other and reduce a value"
