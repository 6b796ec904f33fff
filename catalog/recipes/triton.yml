description: Triton, on the LLVM revision that its source names.
git: https://github.com/triton-lang/triton.git
version: "3.8.0"
versions: ">=3.1,<3.9"
ref: v{version}
lfs: false
# setup.py is in python/ up to 3.3, and at the root from 3.4.
project: [., python]
# It compiles against neither torch nor the CUDA toolkit, so a change of those rebuilds nothing.
isolated: true
uses: []
needs:
  - {file: /usr/include/zlib.h, apt: zlib1g-dev, dnf: zlib-devel}
  - headers: python
requirements: ["cmake>=3.20,<4", ninja, wheel]
memory_per_job_gib: 3
disk_gib: 10
depends:
  llvm: &llvm
    recipe: llvm
    # Some releases pin a commit that only this fork has.
    git: https://github.com/triton-lang/llvm-project.git
    ref_from: [{file: cmake/llvm-hash.txt}, {file: cmake/llvm-info.json, key: llvm_hash}]
  triton_shared: {recipe: triton-shared, enabled: false}

# Each is optional, since trees differ in what they pin. A step or a variable that names a missing one is dropped.
downloads:
  json:
    read_from: {file: cmake/json-version.txt}
    optional: true
    src: https://github.com/nlohmann/json/releases/download/{value}/include.zip
  googletest:
    read_from: {file: unittest/googletest.cmake, matching: '^\s*GIT_TAG\s+(?P<tag>[\w.-]+)'}
    optional: true
    git: https://github.com/google/googletest.git
    ref: "{tag}"
  ptxas: &nvcc
    read_from: {file: &pins cmake/nvidia-toolchain-version.json, key: ptxas}
    optional: true
    machines: {x86_64: x86_64, aarch64: sbsa}
    src: https://developer.download.nvidia.com/compute/cuda/redist/cuda_nvcc/linux-{machine}/cuda_nvcc-linux-{machine}-{value}-archive.tar.xz
  ptxas_blackwell:
    <<: *nvcc
    read_from: {file: *pins, key: ptxas-blackwell}
  cuobjdump:
    <<: *nvcc
    read_from: {file: *pins, key: cuobjdump}
    src: https://developer.download.nvidia.com/compute/cuda/redist/cuda_cuobjdump/linux-{machine}/cuda_cuobjdump-linux-{machine}-{value}-archive.tar.xz
  nvdisasm:
    <<: *nvcc
    read_from: {file: *pins, key: nvdisasm}
    src: https://developer.download.nvidia.com/compute/cuda/redist/cuda_nvdisasm/linux-{machine}/cuda_nvdisasm-linux-{machine}-{value}-archive.tar.xz
  nvcc_headers:  # up to CUDA 12
    <<: *nvcc
    read_from: {file: *pins, matching: '"cudacrt": *"(12\.[\d.]+)"'}
  cudacrt:  # the same, from CUDA 13 on
    <<: *nvcc
    read_from: {file: *pins, matching: '"cudacrt": *"(1[3-9]\.[\d.]+)"'}
    src: https://developer.download.nvidia.com/compute/cuda/redist/cuda_crt/linux-{machine}/cuda_crt-linux-{machine}-{value}-archive.tar.xz
  cudart:
    <<: *nvcc
    read_from: {file: *pins, key: cudart}
    src: https://developer.download.nvidia.com/compute/cuda/redist/cuda_cudart/linux-{machine}/cuda_cudart-linux-{machine}-{value}-archive.tar.xz
  cupti: &cupti
    <<: *nvcc
    read_from: {file: *pins, key: cupti}
    src: https://developer.download.nvidia.com/compute/cuda/redist/cuda_cupti/linux-{machine}/cuda_cupti-linux-{machine}-{value}-archive.tar.xz
  cupti_blackwell:
    <<: *cupti
    read_from: {file: *pins, key: cupti-blackwell}
  pybind11:  # a pip package from 3.2 on
    read_from: {file: cmake/pybind11-version.txt}
    optional: true
    src: https://github.com/pybind/pybind11/archive/refs/tags/v{value}.tar.gz

env:
  LLVM_SYSPATH: "{depends.llvm}"
  LLVM_INCLUDE_DIRS: "{depends.llvm}/include"
  LLVM_LIBRARY_DIR: "{depends.llvm}/lib"
  TRITON_PLUGIN_DIRS: "{depends.triton_shared}"
  TRITON_APPEND_CMAKE_ARGS: "{cmake_args}"
  TRITON_PARALLEL_LINK_JOBS: "2"
  # What it downloads or links by itself would otherwise fill the home folder.
  TRITON_HOME: "{env.XDG_CACHE_HOME}/triton"
  JSON_SYSPATH: "{downloads.json}"
  PYBIND11_SYSPATH: "{downloads.pybind11}"
  # Given one of these, Triton skips that download, and also leaves its files out of the wheel. The steps put them in.
  TRITON_PTXAS_PATH: "{downloads.ptxas}/bin/ptxas"
  TRITON_PTXAS_BLACKWELL_PATH: "{downloads.ptxas_blackwell}/bin/ptxas"
  TRITON_CUOBJDUMP_PATH: "{downloads.cuobjdump}/bin/cuobjdump"
  TRITON_NVDISASM_PATH: "{downloads.nvdisasm}/bin/nvdisasm"
  TRITON_CUDART_PATH: "{downloads.cudart}/include"
  TRITON_CUPTI_LIB_BLACKWELL_PATH: "{downloads.cupti_blackwell}/lib"
  # The profiler looks for all of CUDA's headers where CUPTI's are, so these name the folders that the steps fill.
  TRITON_CUDACRT_PATH: "{source}/third_party/nvidia/backend/include"
  TRITON_CUPTI_INCLUDE_PATH: "{source}/third_party/nvidia/backend/include"
  TRITON_CUPTI_LIB_PATH: "{source}/third_party/nvidia/backend/lib/cupti"

steps:
  - run: [[install, -Dp, "{downloads.ptxas}/bin/ptxas", third_party/nvidia/backend/bin/ptxas]]
  - run: [[install, -Dp, "{downloads.ptxas_blackwell}/bin/ptxas", third_party/nvidia/backend/bin/ptxas-blackwell]]
  - run: [[install, -Dp, "{downloads.cuobjdump}/bin/cuobjdump", third_party/nvidia/backend/bin/cuobjdump]]
  - run: [[install, -Dp, "{downloads.nvdisasm}/bin/nvdisasm", third_party/nvidia/backend/bin/nvdisasm]]
  - run: [[cp, -RLTfp, "{downloads.nvcc_headers}/include", third_party/nvidia/backend/include]]
  - run: [[cp, -RLTfp, "{downloads.cudacrt}/include", third_party/nvidia/backend/include]]
  - run: [[cp, -RLTfp, "{downloads.cudart}/include", third_party/nvidia/backend/include]]
  - run: [[cp, -RLTfp, "{downloads.cupti}/include", third_party/nvidia/backend/include]]
  - if_exists: *pins  # 3.1 packs none of CUPTI's libraries
    run: [[cp, -RLTfp, "{downloads.cupti}/lib", third_party/nvidia/backend/lib/cupti]]
  - run: [[cp, -RLTfp, "{downloads.cupti_blackwell}/lib", third_party/nvidia/backend/lib/cupti-blackwell]]
  - pep517

refuse:
  - matching: '-DLLVM_(TARGETS_TO_BUILD|ENABLE_PROJECTS)\b'
    message: Triton's own build would ignore an option of LLVM's.
    remedy: "Put it under depends: {llvm: {cmake_args: [...]}}, and leave RISCV out of the targets."

checks:
  imports: [triton]
  commands:
    # Takes a kernel through libtriton's MLIR and LLVM, and through the wheel's own ptxas. It needs no GPU.
    - - "{python}"
      - -c
      - |
        import inspect, os, runpy, tempfile
        KERNEL = """
        import triton
        import triton.language as tl

        @triton.jit
        def double(values):
            places = values + tl.arange(0, 128)
            tl.store(places, tl.load(places) * 2)
        """
        with tempfile.TemporaryDirectory() as folder:
            os.environ["TRITON_CACHE_DIR"] = folder
            os.environ.pop("TRITON_INTERPRET", None)
            import triton
            from triton.backends.compiler import GPUTarget
            from triton.compiler import ASTSource
            with open(folder + "/kernel.py", "w") as file:  # Triton reads a kernel's source from its file.
                file.write(KERNEL)
            kernel = runpy.run_path(file.name)["double"]
            compiled = triton.compile(ASTSource(kernel, dict(values="*fp32")), target=GPUTarget("cuda", 80, 32))
            assert compiled.asm["cubin"].startswith(b"\x7fELF"), "ptxas made no cubin"
            print("Triton", triton.__version__, "compiled a kernel for sm_80")

by_version:
  - {versions: "==3.1.*", as_of: 2024-10-15}
  - {versions: "==3.2.*", as_of: 2025-01-23}
  - {versions: "==3.3.*", as_of: 2025-05-30}
  - {versions: "==3.4.*", as_of: 2025-07-31}
  - {versions: "==3.5.*", as_of: 2025-11-12}
  - {versions: "==3.6.*", as_of: 2026-01-21}
  - {versions: "==3.7.*", as_of: 2026-06-18}
  - versions: ">=3.5"
    refuse:
      - python: "<3.10"
        message: Triton {version} needs Python 3.10 or later, and this stack has {python}.
        remedy: Set the version of gpufleet_python.
  - versions: ">=3.5,<3.9"
    refuse:
      - python: ">=3.15"
        message: Triton {version} needs a Python before 3.15, and this stack has {python}.
        remedy: Set the version of gpufleet_python.
  - versions: "==3.4.*"
    refuse:
      - python: "!=3.9.*,!=3.10.*,!=3.11.*,!=3.12.*,!=3.13.*"
        message: Triton {version} needs Python 3.9 to 3.13, and this stack has {python}.
        remedy: Set the version of gpufleet_python.
  - versions: "<3.8"  # It compiles nothing with LLVM's clang.
    depends:
      llvm: {<<: *llvm, cmake_args: ["-DLLVM_ENABLE_PROJECTS=mlir;llvm;lld"]}
  - versions: "<3.5"  # It does not link lld, and its LLVM is upstream's.
    depends:
      llvm: &upstream_llvm
        <<: *llvm
        git: https://github.com/llvm/llvm-project.git
        cmake_args: ["-DLLVM_ENABLE_PROJECTS=mlir;llvm"]
  - versions: "<3.3"  # NVIDIA's files are conda packages.
    downloads:
      ptxas: &conda_nvcc
        read_from: {file: *pins, key: ptxas}
        optional: true
        machines: {x86_64: "64", aarch64: aarch64}
        src: https://anaconda.org/nvidia/cuda-nvcc/{value}/download/linux-{machine}/cuda-nvcc-{value}-0.tar.bz2
      nvcc_headers:
        <<: *conda_nvcc
        read_from: {file: *pins, key: cudacrt}
      cuobjdump: &conda_cuobjdump
        <<: *conda_nvcc
        read_from: {file: *pins, key: cuobjdump}
        src: https://anaconda.org/nvidia/cuda-cuobjdump/{value}/download/linux-{machine}/cuda-cuobjdump-{value}-0.tar.bz2
      nvdisasm: &conda_nvdisasm
        <<: *conda_nvcc
        read_from: {file: *pins, key: nvdisasm}
        src: https://anaconda.org/nvidia/cuda-nvdisasm/{value}/download/linux-{machine}/cuda-nvdisasm-{value}-0.tar.bz2
      cudart: &conda_cudart
        <<: *conda_nvcc
        read_from: {file: *pins, key: cudart}
        src: https://anaconda.org/nvidia/cuda-cudart-dev/{value}/download/linux-{machine}/cuda-cudart-dev-{value}-0.tar.bz2
      cupti: &conda_cupti
        <<: *conda_nvcc
        read_from: {file: *pins, key: cupti}
        src: https://anaconda.org/nvidia/cuda-cupti/{value}/download/linux-{machine}/cuda-cupti-{value}-0.tar.bz2
  - versions: "<3.2"  # One pin holds for all of them.
    depends:
      llvm: {<<: *upstream_llvm, version: "19.0"}
    downloads:
      json: {src: https://github.com/nlohmann/json/releases/download/v3.11.3/include.zip}
      ptxas: {<<: *conda_nvcc, read_from: &pin {file: cmake/nvidia-toolchain-version.txt}}
      nvcc_headers: {<<: *conda_nvcc, read_from: *pin}
      cuobjdump: {<<: *conda_cuobjdump, read_from: *pin}
      nvdisasm: {<<: *conda_nvdisasm, read_from: *pin}
      cudart: {<<: *conda_cudart, read_from: *pin}
      cupti: {<<: *conda_cupti, read_from: *pin}
    env:
      TRITON_CUPTI_PATH: "{source}/third_party/nvidia/backend/include"
      TRITON_CUPTI_INCLUDE_PATH: null
      TRITON_CUPTI_LIB_PATH: null
      TRITON_APPEND_CMAKE_ARGS: null
      TRITON_PARALLEL_LINK_JOBS: null
    refuse:
      - matching: '^-|^TRITON_APPEND_CMAKE_ARGS='
        message: Triton {version} passes no arguments on to CMake, so it would ignore yours.
        remedy: Use its variables in env, such as TRITON_BUILD_PROTON, or patch python/setup.py.
      - matching: '^TRITON_(OFFLINE_BUILD|PARALLEL_LINK_JOBS)='
        message: Triton {version} ignores TRITON_OFFLINE_BUILD and TRITON_PARALLEL_LINK_JOBS.
        remedy: Take them out of env. A bundle or mirrors supply its downloads, and jobs limits its links.
      - gcc: ">=15"
        message: Triton {version} includes the headers of LLVM 19, which do not compile with gcc {gcc}.
        remedy: Set CC and CXX in its env to gcc 14 or older.
      - python: ">=3.13"
        warn: true
        message: Triton {version} and the pybind11 that it pins were made for Python 3.12 and older, not {python}.
