---
description: TensorRT-LLM 1.2.1 from NVIDIA's pip index, with CUDA 13.1, TensorRT 10.14 and Open MPI
as_of: "2026-04-20"
requires:
  python: ">=3.10,!=3.11.*,<3.13"
  cuda_version: "13.1.0"
variables:
  gpufleet_packages:
    - {apt: g++, dnf: gcc-c++}
  gpufleet_cuda: {version: "13.1.0"}  # some kernels are compiled when they are first used
  gpufleet_python: {version: "3.12"}
  gpufleet_tensorrt:
    version: "10.14.1.48"
    exclude: ["*_static.a", "*_win*"]
  gpufleet_mpi: {implementation: openmpi, method: system}
  gpufleet_pip:
    # The default index has torch for CUDA 12. This one brings the cuDNN, NCCL and cuBLAS that it was built with.
    - name: [torch==2.9.1+cu130, torchvision==0.24.1+cu130]
      extra_index_url: [https://download.pytorch.org/whl/cu130]
    - name: tensorrt_llm==1.2.1
      extra_index_url: [https://pypi.nvidia.com/]
