---
description: NVIDIA's NCCL, for the module nccl_build
kind: native
version: "2.22.3"
versions: "==2.22.*"
git: https://github.com/NVIDIA/nccl.git
ref: v{version}-1
lfs: false
uses: [platform]
needs:
  - {component: platform}
  - {program: make, apt: make, dnf: make}
  # Its kernels' sources are generated.
  - {program: python3, apt: python3, dnf: python3}
memory_per_job_gib: 1.5
disk_gib: 3
refuse:
  - matching: ^-
    message: NCCL is built with make, which would ignore cmake_args.
    remedy: 'Give its variables in env, as in env: {NVTX: "0"}.'
  - matching: ^NVCC_GENCODE=
    message: NVCC_GENCODE is made from gpu_targets.
    remedy: Set gpu_targets in its place.
by_version:
  - versions: "<2.23"
    refuse:
      - cuda: ">=13"
        message: NCCL {version} names types of the driver's API that CUDA {cuda} no longer has.
        remedy: Build a later NCCL, or use CUDA 12.
steps:
  # Not its target install, which also archives every object as a static library.
  - run: [make, "-j{jobs}", src.lib, "BUILDDIR={build}"]
    env: {NVCC_GENCODE: "{arch_flags}"}
  # Its pkg-config file names /usr/local.
  - run: [rm, -rf, "{build}/lib/pkgconfig"]
  - run: [cp, -a, "{build}/include", "{build}/lib", "{install}"]
checks:
  files: [include/nccl.h, "lib/libnccl.so.*"]
