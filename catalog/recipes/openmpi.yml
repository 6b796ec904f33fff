---
description: Open MPI, with the C and C++ wrappers and the launcher
kind: native
version: "4.1.5"
versions: ">=4,<6"
src: https://download.open-mpi.org/release/open-mpi/v{series}/openmpi-{version}.tar.bz2
checksum: sha256:a640986bc257389dd379886fdae6264c8cfa56bc98b71ce3ae3dfbd8ce61dbe3
uses: []
needs:
  - {program: make, apt: make, dnf: make}
  - {program: g++, apt: g++, dnf: gcc-c++}
  - {program: perl, apt: perl, dnf: perl}
memory_per_job_gib: 0.5
disk_gib: 1
refuse:
  - matching: ^-
    warn: true
    message: This MPI is not built with CMake, so it ignores cmake_args.
    remedy: Use configure_args.
steps:
  - run: [./configure, "--prefix={final_path}", "--libdir={final_path}/lib", --disable-mpi-fortran, --disable-oshmem]
  - run: [make, "-j{jobs}"]
  - run: [make, install, "DESTDIR={install}"]
checks:
  files: [bin/mpicc, bin/mpiexec, include/mpi.h]
