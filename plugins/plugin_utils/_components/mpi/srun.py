"""Whether Slurm's srun can start the stack's MPI."""

from __future__ import annotations

import re

from ..._planning.context import Context
from ..._planning.questions import Questions

_SRUN = "srun --mpi=list"
_PROTOCOLS = {"openmpi": ("Open MPI", ("pmix",)), "mpich": ("MPICH", ("pmi2", "pmix"))}


def add_questions(questions: Questions) -> None:
    # srun retries for a minute where slurmctld is down, and writes part of its answer to either stream.
    questions.commands[_SRUN] = ["sh", "-c", f"timeout 5 {_SRUN} 2>&1"]


def warn_if_unable(context: Context) -> None:
    answer, mpi = context.facts["commands"].get(_SRUN), context.step("mpi")
    implementation = mpi.wanted.inputs.get("implementation") if mpi and mpi.wanted and mpi.wanted.present else None
    if not answer or answer["status"] or implementation not in _PROTOCOLS:
        return
    title, protocols = _PROTOCOLS[implementation]
    offered = re.findall(r"^(?:srun:)?\s*(\w+)\s*$", answer["output"], re.MULTILINE)
    if not any(name.startswith(protocols) for name in offered):
        context.warn(
            f"srun cannot start {title}, which needs {' or '.join(protocols)}: this Slurm has {', '.join(offered)}. "
            "Each rank would run alone. Build Slurm with PMIx, or start jobs with mpirun inside their allocation."
        )
