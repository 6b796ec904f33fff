---
description: NVIDIA's NCCL, for the module nccl_build
kind: native
version: "2.22.3"
versions: ">=2.22,<2.23"
git: https://github.com/NVIDIA/nccl.git
ref: v{version}-1
lfs: false
uses: [platform]
needs:
  - {component: platform}
  - {program: make, apt: make, dnf: make}
  - {program: g++, apt: g++, dnf: gcc-c++}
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
  - target: gfx.*
    message: NCCL cannot be compiled for {target}.
    remedy: Declare gpufleet_rccl for AMD's GPUs.
by_version:
  - versions: "<2.23"
    refuse:
      - cuda: ">=13"
        message: NCCL {version} names types of the driver's API that CUDA {cuda} no longer has.
        remedy: Build a later NCCL, or use CUDA 12.
steps:
  # It reads neither CMake's nor PyTorch's list of targets, and left to itself compiles for seven.
  - run:
      - sh
      - -ec
      - |
        codes=
        for arch in $(echo "$ARCHS" | tr ';' ' '); do
          number=${arch%-real}
          codes="$codes -gencode=arch=compute_$number,code=sm_$number"
          [ "$number" != "$arch" ] || codes="$codes -gencode=arch=compute_$number,code=compute_$number"
        done
        [ -z "$codes" ] || export NVCC_GENCODE="$codes"
        exec make "$@"
      - sh
      - ["-j{jobs}", src.lib, "BUILDDIR={build}"]
      - PREFIX={final_path}
    env: {ARCHS: "{cmake_archs}"}
  # Not its target install, which also archives every object as a static library.
  - run: [cp, -a, "{build}/include", "{build}/lib", "{install}"]
checks:
  files: [include/nccl.h, "lib/libnccl.so.*"]
