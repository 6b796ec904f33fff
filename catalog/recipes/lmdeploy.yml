---
description: lmdeploy of the 0.3 series, whose setup.py only packs what CMake has built and installed
version: "0.3.0"
versions: "==0.3.*"
git: https://github.com/InternLM/lmdeploy.git
ref: v{version}
requirements: [pybind11, setuptools, wheel]
against: [torch]
uses: [platform, nccl, mpi]
tools: {cmake: ">=3.18,<4"}
needs:
  - {python: torch}
  - {program: mpicc, apt: libopenmpi-dev, dnf: openmpi-devel}
  - {program: ld.gold, apt: binutils-gold, dnf: binutils-gold}
  - {file: /usr/include/rapidjson/document.h, apt: rapidjson-dev, dnf: rapidjson-devel}
  - {cuda_library: cublas}
  - {cuda_library: curand}
memory_per_job_gib: 4
disk_gib: 10
by_version:
  - versions: "<0.4"
    downloads:
      cutlass:
        read_from: {file: CMakeLists.txt, matching: 'cutlass\.git\s+GIT_TAG\s+(\S+)'}
        git: https://github.com/NVIDIA/cutlass.git
        ref: "{value}"
      # Of Triton Inference Server, for a back end that is always built, though the wheel does not hold it.
      common:
        read_from: {file: src/turbomind/triton_backend/CMakeLists.txt, matching: 'TRITON_COMMON_REPO_TAG "(\S+)"'}
        git: https://github.com/triton-inference-server/common.git
        ref: "{value}"
      core:
        read_from: {file: src/turbomind/triton_backend/CMakeLists.txt, matching: 'TRITON_CORE_REPO_TAG "(\S+)"'}
        git: https://github.com/triton-inference-server/core.git
        ref: "{value}"
      backend:
        read_from: {file: src/turbomind/triton_backend/CMakeLists.txt, matching: 'TRITON_BACKEND_REPO_TAG "(\S+)"'}
        git: https://github.com/triton-inference-server/backend.git
        ref: "{value}"
    refuse:
      - target: 'sm_(?!(52|60|61|70|75|80|86|89|90)\b).*'
        message: lmdeploy {version} does not know {target}, and would compile for other GPUs in its place.
        remedy: Choose among sm_70, sm_75, sm_80, sm_86, sm_89 and sm_90, or build a later lmdeploy.
      - python: ">=3.13"
        message: The setup.py of lmdeploy {version} fails on Python {python}, once everything is compiled.
        remedy: Use Python 3.12 or older.
      - cuda: ">=13"
        warn: true
        message: lmdeploy {version} was written for CUDA 11 and 12, and is unlikely to compile with CUDA {cuda}.
steps:
  # 0.3 accepts no torch after 2.1.2, which would rule out the one that the stack has, and that torch's Triton.
  - run: [sed, -i, -E, 's/^(torch|triton)[<>=].*/\1/', requirements/runtime.txt]
    if_exists: requirements/runtime.txt
  # CUDA 12.9 dropped this library, which is linked whatever USE_NVTX says.
  - run:
      - sh
      - -ec
      - |
        for library in "$0"/lib*/libnvToolsExt.so "$0"/lib/*/libnvToolsExt.so; do [ ! -e "$library" ] || exit 0; done
        sed -i 's/-lnvToolsExt/-ldl/; /^option(USE_NVTX/s/ON)/OFF)/' CMakeLists.txt src/turbomind/utils/CMakeLists.txt
      - "{toolkit}"
  # Without the install step, a wheel of Python files alone comes out, and no error.
  - cmake:
      build: build
      args:
        - -DCMAKE_BUILD_TYPE=RelWithDebInfo
        - -DCMAKE_EXPORT_COMPILE_COMMANDS=1
        - -DCMAKE_INSTALL_PREFIX={source}/build/install
        - -DBUILD_PY_FFI=ON
        - -DBUILD_MULTI_GPU=ON
        - -DCMAKE_CUDA_FLAGS=-lineinfo
        # From gcc 13, the headers of `common` no longer get this one by chance.
        - -DCMAKE_CXX_FLAGS_INIT=-include cstdint
        - -DSM={arch_commas}
        - -DPYTHON_EXECUTABLE={python}
        - -DNCCL_LIBRARIES={collectives_library}
        # Later, so that a declared NCCL wins over the platform's.
        - ["-DNCCL_LIBRARIES={stack.nccl}/lib/libnccl.so", "-DNCCL_ROOT={stack.nccl}"]
  # setuptools would pack whatever CMake has left in build/lib.
  - run: ["{python}", setup.py, build, --build-base, "{build}/python", bdist_wheel, --dist-dir, "{output}"]
checks:
  device_code: true
  files: ["lmdeploy/lib/_turbomind*.so"]
  # Only this module loads the compiled library.
  imports: [lmdeploy.turbomind]
