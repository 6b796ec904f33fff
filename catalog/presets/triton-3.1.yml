description: Triton 3.1 from source with its LLVM and the triton-shared plugin, and the tools to work on them.
as_of: 2024-10-30  # the day after torch 2.5.1
variables:
  gpufleet_login: true
  gpufleet_packages:
    - {apt: [g++, python3-dev, zlib1g-dev, clangd], dnf: [gcc-c++, python3-devel, zlib-devel, clang-tools-extra]}
    - clang
    - gcc
    - git
    - lldb
  gpufleet_python: {version: "3.10"}
  gpufleet_pip: [torch==2.5.1, "cmake<4", lit, matplotlib, ninja, numpy, pandas, pytest, scipy, wheel]
  gpufleet_wheels:
    - name: triton
      version: "3.1.0"
      depends:
        triton_shared:
          enabled: true
          ref: 380b87122c88af131530903a702d5318ec59bb33
