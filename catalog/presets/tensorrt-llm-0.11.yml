---
description: TensorRT-LLM 0.11.0 from NVIDIA's pip index, with Open MPI
as_of: "2024-07-17"
requires:
  python: "==3.10.*"  # NVIDIA built no other wheel
  cuda_version: "12.4.1"
constraints:
  # These hold where an index tells no upload times, too.
  - name: tensorrt_llm
    version: "0.11"
    needs:
      - cuda-python<13  # it imports cuda.cudart
      - pynvml<12  # it reads pynvml.__version__
      - transformers<4.43  # 5 turns off a torch as old as 2.3
      - tensorrt-cu12<10.2  # tensorrt 10.1.0 accepts any, and 10.2 was out by then
      # These import from transformers, so they stay at the same age.
      - accelerate<0.33
      - diffusers<0.30
      - optimum<1.22
variables:
  # No toolkit and no TensorRT archive: the wheel depends on their pip packages.
  gpufleet_packages: [git]
  gpufleet_tools: {git-lfs: any}
  gpufleet_python: {version: "3.10"}
  gpufleet_mpi: {implementation: openmpi, method: system}
  gpufleet_pip:
    - name: tensorrt_llm==0.11.0
      extra_index_url: [https://pypi.nvidia.com/]
      # Behind a mirror, TensorRT's setup.py would start a pip of its own, and leave its libraries in the build's venv.
      env: {NVIDIA_TENSORRT_DISABLE_INTERNAL_PIP: "1"}
