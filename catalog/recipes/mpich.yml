---
description: MPICH, with the C and C++ wrappers and the launcher
kind: native
version: "4.2.3"
versions: ">=4,<6"
src: https://www.mpich.org/static/downloads/{version}/mpich-{version}.tar.gz
checksum: sha256:7a019180c51d1738ad9c5d8d452314de65e828ee240bcb2d1f80de9a65be88a8
uses: []
needs:
  - {program: make, apt: make, dnf: make}
  - {program: g++, apt: g++, dnf: gcc-c++}
memory_per_job_gib: 1
disk_gib: 2
refuse:
  - matching: ^-
    warn: true
    message: This MPI is not built with CMake, so it ignores cmake_args.
    remedy: Use configure_args.
steps:
  - run: [./configure, "--prefix={final_path}", "--libdir={final_path}/lib", --disable-fortran]
  - run: [make, "-j{jobs}"]
  - run: [make, install, "DESTDIR={install}"]
checks:
  files: [bin/mpicc, bin/mpiexec, include/mpi.h]
