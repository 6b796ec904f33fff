---
description: bitsandbytes, whose CMake project builds for the CPU unless it is told otherwise
versions: ">=0.43,<0.49"
automatic: without-source
git: https://github.com/bitsandbytes-foundation/bitsandbytes.git
ref: "{version}"
requirements: ["cmake>=3.22.1", ninja]
needs: [{cuda_library: cublas}, {cuda_library: cusparse}]
memory_per_job_gib: 4
cmake_args: [-DCOMPUTE_BACKEND=cuda, "-DCOMPUTE_CAPABILITY={arch_numbers}"]
refuse:
  - matching: ^-DCMAKE_CUDA_ARCHITECTURES
    message: bitsandbytes overwrites CMAKE_CUDA_ARCHITECTURES.
    remedy: Set gpu_targets in its place.
by_version:
  # Their setup.py only packs the library, which CMake leaves in the package's folder.
  - versions: "<0.48"
    steps: [{cmake: {install: false}}, pep517]
checks:
  device_code: true
  files: ["bitsandbytes/libbitsandbytes_*.so"]
  # Without a GPU, the import does not load the library.
  commands:
    - - "{python}"
      - -c
      - |
        import ctypes, importlib.util, pathlib
        for library in pathlib.Path(importlib.util.find_spec("bitsandbytes").origin).parent.glob("libbitsandbytes_*.so"):
            ctypes.CDLL(str(library))
            print(library.name, "loads")
