---
description: AMD's RCCL, for the module rocm_rccl, which adds what depends on the source's generation and on ROCm's layout
kind: native
# A tag has ROCm's number, and an archive may have RCCL's own, which starts with 2.
versions: ">=2.5,<7.11"
git: https://github.com/ROCm/rccl.git
# They hold MSCCL++ alone, which is turned off below.
submodules: false
lfs: false
uses: [platform]
needs:
  - {program: make, apt: make, dnf: make}
# The link of 5.4.3 for one target.
memory_per_job_gib: 3.2
disk_gib: 2
steps:
  # Not install.sh, which in most releases ignores its prefix or has /opt/rocm written in.
  - cmake:
      args:
        - --no-warn-unused-cli
        - -DROCM_PATH={toolkit}
        - -DROCMCORE_PATH={toolkit}
        - -DCMAKE_INSTALL_LIBDIR=lib
        # CMake 4 refuses the oldest sources without it.
        - -DCMAKE_POLICY_VERSION_MINIMUM=3.5
        # Each of these would download something.
        - -DBUILD_TESTS=OFF
        - -DINSTALL_DEPENDENCIES=OFF
        - -DENABLE_MSCCLPP=OFF
        - -DFETCHCONTENT_FULLY_DISCONNECTED=ON
checks:
  files: ["**/librccl.so*"]
by_version:
  - versions: ">=7"
    downloads:
      fmt:
        read_from: {file: cmake/Dependencies.cmake, matching: 'fmtlib/fmt\S*\s+GIT_TAG\s+([\w.]+)'}
        optional: true
        git: https://github.com/fmtlib/fmt
        ref: "{value}"
    cmake_args: ["-DFETCHCONTENT_SOURCE_DIR_FMT={downloads.fmt}"]
