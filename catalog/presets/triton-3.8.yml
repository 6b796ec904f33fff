description: Triton 3.8 from source with its LLVM.
variables:
  gpufleet_packages:
    - {apt: [g++, python3-dev, zlib1g-dev], dnf: [gcc-c++, python3-devel, zlib-devel]}
    - gcc
    - git
  gpufleet_python: {version: "3.12"}
  gpufleet_pip: ["torch==2.14.*", lit, numpy, pytest]
  gpufleet_wheels:
    - name: triton
      version: "3.8.0"
