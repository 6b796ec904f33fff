---
major_changes:
  - "``gpufleet_cuda`` with ``version: auto`` picks the release that the stack's PyTorch was built with. An installed toolkit stays."
  - The plan resolves ``gpufleet_pip`` with uv. It reports missing releases, conflicts, the download's size, and a PyTorch that
    does not fit the driver, the GPUs or the toolkit.
  - build_wheel - nvcc compiles for ``gpu_targets`` alone, unless ``narrow_targets`` is false. Earlier wheels keep their keys.
minor_changes:
  - Add recipes for causal-conv1d, deepspeed, gsplat, llama-cpp-python, mamba-ssm, torch-scatter and xformers, and the preset ``pytorch-2.14``.
  - build_wheel - a name with no recipe and no source builds the sdist of that name.
  - build_wheel - an extension gets ``FORCE_CUDA``, the C++ standard that PyTorch needs, and the headers of NVIDIA's wheels.
  - gpufleet build - fetches a toolkit if the machine has none that fits, and ``--python`` takes a venv's folder.
bugfixes:
  - build_wheel - a project with GPU sources whose wheel has no GPU code fails with ``no-device-code``, or warns.
    ``checks.device_code`` set to false accepts such a wheel.
  - build_wheel - a project no longer downloads a prebuilt wheel in place of compiling, unless ``allow_prebuilt`` is true.
  - build_wheel - ``+PTX`` in a GPU target is kept, so a wheel that was declared with it is built once more.
  - An entry of ``gpufleet_pip`` no longer replaces, as its dependency, a version that an earlier entry asks for.
  - A script on ``PATH`` that calls nvcc is no longer taken for a toolkit of its own.
