---
description: TensorRT-LLM, by its own scripts/build_wheel.py
version: "0.16.0"
versions: ">=0.15,<0.17"
git: https://github.com/NVIDIA/TensorRT-LLM.git
ref: v{version}
uses: [cuda, cublas, cudnn, nccl, tensorrt, mpi]
needs:
  - component: tensorrt
  - {program: git, apt: git, dnf: git}
  - {program: mpicc, apt: libopenmpi-dev, dnf: openmpi-devel}
  - headers: python
  - cuda_library: nvrtc_static
tools: {cmake: ">=3.24,<4"}
# The script installs these with pip, which then finds them all there, and the stack's TensorRT with them.
requirement_files: [requirements-dev.txt]
requirements: [pybind11-stubgen, "setuptools<80"]  # From 80 on, `develop --user` fails in a venv.
against: [tensorrt]
downloads:
  googletest:  # Configuring clones it, though the script builds no C++ test.
    read_from: {file: cpp/tests/CMakeLists.txt, matching: 'googletest\.git\s+GIT_TAG\s+(?P<tag>[\w.-]+)'}
    optional: true
    git: https://github.com/google/googletest.git
    ref: "{tag}"
memory_per_job_gib: 4
disk_gib: 20
env:
  # Configuring installs CUTLASS's kernel generator with `develop --user`, and a venv does not read the user's packages.
  PYTHONPATH: "{source}/3rdparty/cutlass/python"
  PYTHONUSERBASE: "{build}/user"
refuse:
  - matching: '^-D.*["`$\\;]'
    message: TensorRT-LLM's build script hands {argument} to a shell, and splits it at semicolons.
    remedy: Leave out double quotes, $, backslashes and semicolons. Architectures go in gpu_targets.
  - matching: '^-[GU]'
    message: TensorRT-LLM's build script passes only -D arguments on to CMake, and not {argument}.
    remedy: Leave it out. For another generator, set CMAKE_GENERATOR in env.
  # The script passes its -D arguments on in no fixed order, so one cannot override another.
  - matching: '^-D(ENABLE_UCX|Python3_EXECUTABLE|PYTHON_EXECUTABLE)\b(?!(:\w+)?=(0|OFF)$)'
    message: The recipe sets ENABLE_UCX and the Python itself, and TensorRT-LLM's build script might ignore {argument}.
    remedy: Leave it out, or copy the recipe into your own catalog.
steps:
  # The script updates submodules unless it finds their .git, and fails where a copy of a checkout is no repository.
  - run: [git, init, --quiet]
  # It imports the compiled bindings to write their type stubs, without which it packs no wheel. They load the driver.
  - run: [[ln, -sf, "{toolkit}/lib64/stubs/libcuda.so", "{build}/libcuda.so.1"]]
  - run: [[ln, -sf, "{toolkit}/lib64/stubs/libnvidia-ml.so", "{build}/libnvidia-ml.so.1"]]
  - env: {LD_LIBRARY_PATH: "{env.LD_LIBRARY_PATH}:{build}"}
    run:
      - "{python}"
      - scripts/build_wheel.py
      - --clean  # or it would skip configuring wherever an earlier try left cpp/build
      - --trt_root
      - "{stack.tensorrt}"
      - [--nccl_root, "{stack.nccl}"]
      - [--cuda_architectures, "{cmake_archs}"]
      - --job_count
      - "{jobs}"
      - --python_bindings
      - --benchmarks
      # CMake would take the first Python that it finds.
      - -DPython3_EXECUTABLE={python}
      - -DPYTHON_EXECUTABLE={python}
      # Wherever UCX's development files are, configuring would build UCXX, which makes downloads of its own.
      - -DENABLE_UCX=0
      - "{cmake_args}"
wheel: build/tensorrt_llm*.whl
checks:
  imports: [tensorrt_llm, tensorrt_llm.bindings]
  # These also hold on a host with no driver, where nothing can be imported.
  files: ["tensorrt_llm/bindings.*.so", tensorrt_llm/libs/libtensorrt_llm.so]
  device_code: true
  keep: [tests/attention/test_bert_attention.py, tests/utils]
  gpu_commands:
    - ["{python}", -m, pytest, -q, -p, "no:cacheprovider", "{kept}/tests/attention/test_bert_attention.py"]
by_version:
  - {versions: "==0.15.*", as_of: 2024-12-05}
  - {versions: "==0.16.*", as_of: 2024-12-25}
  - versions: "<0.17"
    refuse:
      - target: 'sm_(\d{3}.*|\d\d[af].*)'
        message: TensorRT-LLM {version} cannot be built for {target}. Its CMake takes only plain two-digit architectures.
        remedy: Set gpu_targets to some of sm_80, sm_86, sm_89 and sm_90. With sm_90 it builds its sm_90a kernels too.
  - versions: ">=0.16"
    refuse:
      - target: sm_70
        message: TensorRT-LLM {version} no longer supports {target}.
        remedy: Take it out of gpu_targets.
  - versions: ">=0.19"
    refuse:
      - warn: true
        matching: .
        message: TensorRT-LLM {version} fetches packages with Conan, which knows nothing of mirrors and bundles.
