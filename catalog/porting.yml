# What `gpufleet port` cannot learn from a wheel. An exact name wins over a pattern. See docs/porting.md.
"nvidia-*-cu1[0-9]": &sdk
  vendor: It is one of NVIDIA's binary libraries. The vendor's SDK takes its place, and a rebuilt package does not need it.
"nvidia-cuda-*": *sdk
"nvidia-cublas": *sdk
"nvidia-cufft": *sdk
"nvidia-cufile": *sdk
"nvidia-curand": *sdk
"nvidia-cusolver": *sdk
"nvidia-cusparse": *sdk
"nvidia-nvjitlink": *sdk
"nvidia-nvjpeg": *sdk
"nvidia-nvtx": *sdk
"nvidia-nvvm": *sdk
"tensorrt*": &closed
  vendor: It holds, or needs, NVIDIA's closed TensorRT libraries.
"nvidia-tensorrt": *closed
cuda-bindings:
  vendor: It binds NVIDIA's own driver and runtime, under NVIDIA's licence.
torch:
  vendor: PyTorch needs the vendor's own changes, which a rebuild of its public source lacks.
triton: &compiler
  vendor: Triton compiles for one vendor's instruction set, so only the vendor's build works.
"pytorch-triton*": *compiler
nvidia-ml-py: &nvml
  usable: It is pure Python, but works only where the vendor supplies a libnvidia-ml.
pynvml: *nvml

bitsandbytes:
  git: https://github.com/bitsandbytes-foundation/bitsandbytes.git
  ref: "{version}"
  recipe: bitsandbytes
  note: "For a DCU or AMD GPU, add cmake_args: [-DCOMPUTE_BACKEND=hip]."
ctranslate2:
  git: https://github.com/OpenNMT/CTranslate2.git
  note: >-
    It needs a recipe of yours: CMake with -DWITH_CUDA=ON builds its C++ library, and the project in python/ finds that
    through CTRANSLATE2_ROOT.
"cupy-cuda*":
  git: https://github.com/cupy/cupy.git
  note: Its source builds a package named cupy, and takes its targets from CUPY_NVCC_GENERATE_CODE in env.
lmdeploy:
  git: https://github.com/InternLM/lmdeploy.git
  build: [pybind11, setuptools, torch]
  recipe: lmdeploy
  note: >-
    Its recipe follows the 0.3 series, and needs rapidjson-dev and an MPI. A later release clones other repositories
    while it is configured, and may need cmake_args.
onnxruntime-gpu: {git: "https://github.com/microsoft/onnxruntime.git", recipe: onnxruntime}
# Unless they are told their version, these three call a release's tag a preview, which fails a pin on that release.
paddlepaddle-gpu: {git: "https://github.com/PaddlePaddle/Paddle.git", recipe: paddle, env: {PADDLE_VERSION: "{version}"}}
torchaudio:
  git: https://github.com/pytorch/audio.git
  build: [torch, "cmake<4", ninja]
  # From 2.0 it builds for what torch was built for, with or without a GPU.
  env: {BUILD_VERSION: "{version}", BUILD_SOX: "0", USE_FFMPEG: "0"}
  note: SoX and FFmpeg are left out, since its build would download them. Drop BUILD_SOX and USE_FFMPEG to have them.
torchvision:
  git: https://github.com/pytorch/vision.git
  build: [torch, "setuptools<80"]
  env: {FORCE_CUDA: "1", BUILD_VERSION: "{version}"}
vllm:
  git: https://github.com/vllm-project/vllm.git
  build: [torch]
  note: It clones CUTLASS and other repositories while it is configured. With GitHub blocked, set gpufleet_mirrors.
xformers: {git: "https://github.com/facebookresearch/xformers.git", build: [torch], recipe: xformers}
