---
major_changes:
  - The plan checks ``gpufleet_pip`` with uv. It reports missing releases, conflicts, the download's size, and a PyTorch
    that does not suit the driver, the GPUs or the toolkit.
  - build_wheel - nvcc compiles only for ``gpu_targets``, even if the project names more architectures. Set
    ``narrow_targets`` to false to keep the project's choice. Wheels that were built earlier are not rebuilt.
  - gpufleet_cuda - the version ``auto`` picks the release that the stack's PyTorch was built with. A toolkit that is
    already installed stays.
minor_changes:
  - Add recipes for causal-conv1d, deepspeed, gsplat, llama-cpp-python, mamba-ssm, torch-scatter and xformers, and the
    preset ``pytorch-2.14``.
  - build_wheel - a name with no recipe and no source builds the sdist of that name.
  - build_wheel - a PyTorch extension is built with ``FORCE_CUDA``, the C++ standard that PyTorch needs, and the headers
    from NVIDIA's wheels.
  - gpufleet build - fetches a toolkit if the machine has no suitable one, and ``--python`` accepts a venv's folder.
bugfixes:
  - build_wheel - a project with GPU sources whose wheel has no GPU code now fails with ``no-device-code``, or gets a
    warning. Set ``checks.device_code`` to false to accept such a wheel.
  - build_wheel - a project no longer downloads a prebuilt wheel instead of compiling, unless ``allow_prebuilt`` is true.
  - build_wheel - ``+PTX`` in a GPU target is no longer dropped. A wheel that was declared with it is built once more.
  - gpufleet_pip - an entry's dependencies no longer replace a version that an earlier entry asks for.
  - A script on ``PATH`` that calls nvcc is no longer mistaken for a toolkit.
