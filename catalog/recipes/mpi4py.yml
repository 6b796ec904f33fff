---
description: mpi4py, compiled for the stack's MPI
version: "4.1.2"
versions: ">=3.1,<4.2"
sdist: mpi4py=={version}
uses: [mpi]
needs:
  - {component: mpi}
# Releases before 4 call parts of distutils that later setuptools dropped.
requirements: ["setuptools<70"]
env:
  MPICC: "{stack.mpi}/bin/mpicc"
memory_per_job_gib: 1.5
checks:
  imports: [mpi4py]
  # That import loads nothing. This one does, and leaves starting MPI to the proof of mpi_python.
  commands: [["{python}", -c, "import mpi4py; mpi4py.rc.initialize = False; import mpi4py.MPI"]]
  files: ["mpi4py/MPI*.so"]
