"""What lets jobs span hosts, and is easily overlooked: an MPI that srun can start, and GPUDirect."""

from __future__ import annotations

import re

from .context import Context
from .steps import Questions

_SRUN = "srun --mpi=list"
_PROTOCOLS = {"openmpi": ("Open MPI", ("pmix",)), "mpich": ("MPICH", ("pmi2", "pmix"))}


def ask_srun(questions: Questions) -> None:
    # srun retries for a minute where slurmctld is down, and writes part of its answer to either stream.
    questions.commands[_SRUN] = ["sh", "-c", f"timeout 5 {_SRUN} 2>&1"]


def warn_of_srun(context: Context) -> None:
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


def warn_of_gpudirect(context: Context) -> None:
    """AMD's driver has it built in, and NVIDIA's open modules offer it through DMA-BUF."""
    facts = context.facts
    if facts["infiniband"] and not facts["gpudirect"] and facts["driver_status"]["nvidia"]["modules"] == "proprietary":
        context.warn(
            f"This host has InfiniBand ({', '.join(facts['infiniband'])}) without GPUDirect, so GPUs' traffic goes "
            "through the CPU's memory. Load the module nvidia-peermem, or use the open modules."
        )
