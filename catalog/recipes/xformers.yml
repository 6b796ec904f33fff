description: xFormers, in its last release that has compiled kernels.
version: "0.0.35"
versions: "==0.0.35"
sdist: xformers=={version}
checksum: sha256:f7fc183a58e4bf0e2ae339a18fb1b1d4a37854c0f2545b4f360fef001646ab76
automatic: without-source
against: [torch]
needs: [{python: torch}]
requirements: [ninja, wheel]
memory_per_job_gib: 6
disk_gib: 6
env:
  # This would lead a build for ROCm to nvcc. For CUDA, TORCH_CUDA_ARCH_LIST has the same effect.
  FORCE_CUDA: "0"
  HIP_ARCHITECTURES: "{arch_spaces}"
  XFORMERS_BUILD_TYPE: Release
checks:
  imports: [xformers]
  # _C.so is a library of operators and no Python module, and the import only warns if it cannot be loaded.
  commands:
    - - "{python}"
      - -c
      - |
        import importlib.util, os, torch
        folder = os.path.dirname(importlib.util.find_spec("xformers").origin)
        torch.ops.load_library(os.path.join(folder, "_C.so"))
        print("its operators are loaded")
  device_code: true
