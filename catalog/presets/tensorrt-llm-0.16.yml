---
description: TensorRT-LLM v0.16.0 built from source, on the stack of its base image
as_of: "2024-12-25"
requires:
  python: ">=3.10,<3.13"
constraints:
  # These hold where an index tells no upload times, too.
  - name: tensorrt_llm
    version: "0.16"
    needs:
      - cuda-python<13  # it imports cuda.cudart
      - pynvml<12  # 12 has no __version__, and came out three weeks before this release
      # These import from transformers, of which it accepts 4.45 at most.
      - diffusers<0.33
      - optimum<1.24
variables:
  gpufleet_packages:
    - {apt: [g++, libffi-dev], dnf: [gcc-c++, libffi-devel]}
    - gdb
    - git
    - make
    - wget
  gpufleet_tools: {cmake: ">=3.30,<4", ccache: any, git-lfs: any}
  gpufleet_cuda: {version: "12.6.3"}
  gpufleet_python: {version: "3.10"}
  gpufleet_libraries:
    cublas: {version: "12.6.4.1"}
    cudnn: {version: "9.5.1.17"}
    nccl: {version: "2.23.4"}
  gpufleet_tensorrt:
    version: "10.7.0.23"
    exclude: ["*_static.a", "*_win*"]
  gpufleet_mpi: {implementation: openmpi, method: system}
  gpufleet_pip:
    - polygraphy==0.49.9
    - parameterized  # with pytest, for the attention test
    - pytest
  gpufleet_wheels:
    - {name: tensorrt_llm, recipe: tensorrt-llm, version: "0.16.0"}
