---
major_changes:
  - A recipe or a wheel's entry declares in ``downloads`` what the project fetches while it configures. Those files and
    repositories come through mirrors and the store, and go into bundles and locks.
minor_changes:
  - The option ``as_of`` resolves Python packages as they were on a day. The presets of old releases set it.
  - Recipes say which ``versions`` they know, may differ ``by_version``, and ``refuse`` targets and compilers in the plan.
  - A build that fails on a download of its own names the address.
  - nccl_build - builds NCCL from source. In ``gpufleet_libraries`` it is ``method`` ``build``.
  - The catalog has a recipe for bitsandbytes.
bugfixes:
  - The recipes of TensorRT-LLM, Triton, LLVM, lmdeploy, ONNX Runtime, Paddle and RCCL 7 follow their projects' real build
    files. What was built with one of them is built again in the next run, which ``gpufleet plan`` shows.
  - The preset ``tensorrt-llm-0.11`` no longer gets a transformers that turns its torch off.
  - The proofs of Triton, lmdeploy, ONNX Runtime and mpi4py load the compiled code.
  - rocm_rccl - builds on a host that also has an ``nvcc``.
