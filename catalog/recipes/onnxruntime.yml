---
description: ONNX Runtime with its CUDA provider, whose wheel is called onnxruntime-gpu
versions: ">=1.21,<1.23"
git: https://github.com/microsoft/onnxruntime.git
ref: v{version}
# They are for WebAssembly and fuzzing, or stand in deps.txt too.
submodules: false
requirements: ["cmake>=3.28,<4", numpy, packaging, setuptools, wheel]
uses: [platform, cudnn]
needs:
  - {program: make, apt: make, dnf: make}
  - {program: patch, apt: patch, dnf: patch}
  - {cuda_library: cublas}
  - {cuda_library: cufft}
  - {cuda_library: curand}
  - headers: python
memory_per_job_gib: 6
disk_gib: 30
downloads:
  deps:
    read_from:
      file: cmake/deps.txt
      matching: '^(?P<name>\w+);(?P<url>https://(?!gitlab\.com/libeigen/)\S+);(?P<sha1>\w{40})$'
    src: "{url}"
    checksum: sha1:{sha1}
    unpack: false
    to: mirror/{address}
    # For other systems, other providers, and the tests.
    skip: [
      composable_kernel, coremltools, cxxopts, dawn, directx_headers, extensions, fp16, fxdiv, google_benchmark,
      googletest, googlexnnpack, kleidiai, microsoft_wil, mimalloc, onnx_tensorrt, protoc_linux_aarch64,
      protoc_linux_x64, protoc_linux_x86, protoc_mac_universal, protoc_win32, protoc_win64, psimd, pthreadpool,
      tensorboard,
    ]
  # GitLab has packed this archive anew, so that it no longer has the hash in deps.txt. The commit is the same.
  eigen:
    read_from: {file: cmake/deps.txt, matching: '^eigen;https://gitlab\.com/libeigen/eigen/-/archive/(\w+)/'}
    optional: true
    git: https://gitlab.com/libeigen/eigen.git
    ref: "{value}"
refuse:
  - matching: ^-[GU]
    message: ONNX Runtime's build script passes only -D arguments on to CMake, and not {argument}.
    remedy: Leave it out. Other words go to the script itself, which has --cmake_generator.
  - cuda: "<11.4"
    message: ONNX Runtime needs CUDA 11.4 or later, and this stack has {cuda}.
    remedy: Choose a later CUDA.
by_version:
  - versions: ">=1.20"
    refuse:
      - python: "<3.10"
        message: ONNX Runtime {version} needs Python 3.10 or later, and this stack has {python}.
        remedy: Set the version of gpufleet_python.
steps:
  - run:
      # The script takes CMake's -D arguments under another name.
      - [bash, -c, 'exec bash build.sh "${@/#-D/--cmake_extra_defines=}"', build.sh]
      # Left to itself, it makes a debug build with one job, stops at a warning, and compiles and runs its tests.
      - [--config, Release, --build_wheel, --skip_submodule_sync, --allow_running_as_root]
      - [--parallel, "{jobs}", --nvcc_threads, "1", --compile_no_warning_as_error]
      - [--skip_tests, -Donnxruntime_BUILD_UNIT_TESTS=OFF]
      - [--use_cuda, --cuda_home, "{toolkit}", --cudnn_home, "{toolkit}"]
      # Later, so that a declared cuDNN wins over the platform's.
      - [--cudnn_home, "{stack.cudnn}"]
      - -DCMAKE_CUDA_ARCHITECTURES={cmake_archs}
      # Or it links whichever protobuf or abseil this host has, which other hosts lack.
      - -DFETCHCONTENT_TRY_FIND_PACKAGE_MODE=NEVER
      - ["-DFETCHCONTENT_SOURCE_DIR_EIGEN={downloads.eigen}", "-DFETCHCONTENT_SOURCE_DIR_EIGEN3={downloads.eigen}"]
      - "{cmake_args}"
wheel: build/Linux/Release/dist/*.whl
checks:
  device_code: true
  imports: [onnxruntime]
  # The provider is a library of its own, without which a session goes on with the CPU. Starting it crashes where there
  # is no driver, so the loader only binds its symbols here.
  commands:
    - - "{python}"
      - -c
      - |
        import onnxruntime, os, pathlib, re, subprocess
        assert "CUDAExecutionProvider" in onnxruntime.get_available_providers(), "it was built without CUDA"
        folder = pathlib.Path(onnxruntime.__path__[0])
        [provider] = folder.rglob("libonnxruntime_providers_cuda.so")
        env = dict(os.environ, LD_PRELOAD=" ".join(map(str, folder.rglob("libonnxruntime_providers_shared.so"))))
        bound = subprocess.run(["ldd", "-r", provider], env=env, capture_output=True, text=True, check=True)
        lacking = re.findall(r"(\S+) => not found", bound.stdout) or re.findall(r"symbol: (\w+)", bound.stdout)
        assert lacking in ([], ["libcuda.so.1"]), "its CUDA provider lacks " + ", ".join(lacking[:5])
        print("its CUDA provider finds its libraries and symbols")
  gpu_commands:
    - - "{python}"
      - -c
      - |
        import numpy, onnxruntime, onnxruntime.datasets
        model = onnxruntime.datasets.get_example("sigmoid.onnx")
        session = onnxruntime.InferenceSession(model, providers=["CUDAExecutionProvider"])
        session.disable_fallback()
        assert "CUDAExecutionProvider" in session.get_providers(), "it fell back to the CPU"
        assert (session.run(None, dict(x=numpy.zeros((3, 4, 5), "float32")))[0] == 0.5).all()
        print("a model gives the right result on the GPU")
