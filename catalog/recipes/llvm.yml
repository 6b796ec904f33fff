description: LLVM and MLIR as Triton needs them. The recipe that depends on it names the revision.
kind: native
git: https://github.com/llvm/llvm-project.git
submodules: false
lfs: false
uses: []
requirements: ["cmake>=3.20,<4", ninja]
memory_per_job_gib: 2
disk_gib: 25
cmake_args:
  - -DLLVM_ENABLE_ASSERTIONS=ON
  # Triton links lld from 3.5 on, and from 3.8 on compiles part of its runtime with this clang.
  - -DLLVM_ENABLE_PROJECTS=mlir;llvm;lld;clang
  - -DLLVM_TARGETS_TO_BUILD=host;NVPTX;AMDGPU
  - -DLLVM_INSTALL_UTILS=ON
  # Another host may link against this build, and lack what CMake would find here.
  - -DLLVM_ENABLE_LIBEDIT=OFF
  - -DLLVM_ENABLE_LIBXML2=OFF
  - -DLLVM_ENABLE_ZSTD=OFF
  - -DLLVM_ENABLE_TERMINFO=OFF
  # A link takes several times the memory of a compile.
  - -DLLVM_PARALLEL_LINK_JOBS=2
refuse:
  - matching: '(?i)TARGETS_TO_BUILD\S*\b(RISCV|all)\b'
    message: >-
      An LLVM with RISCV among its targets is no use to Triton. Triton initialises every target that LLVM has, but links
      only the host's, NVPTX and AMDGPU, so hours later it would fail on an undefined LLVMInitializeRISCVTarget.
    remedy: Leave LLVM_TARGETS_TO_BUILD at host;NVPTX;AMDGPU.
steps:
  - cmake: {source: llvm}
checks:
  files: [include/llvm, "lib*/cmake/mlir", bin/mlir-tblgen]
by_version:
  - versions: "<20"
    refuse:
      - gcc: ">=15"
        message: LLVM {version} does not compile with gcc {gcc}, whose headers no longer bring <cstdint> along.
        remedy: "Set CC and CXX to gcc 14 or older, in depends: {llvm: {env: ...}}."
