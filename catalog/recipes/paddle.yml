---
description: PaddlePaddle with GPU support, whose wheel is called paddlepaddle-gpu
versions: ">=2.6,<3.1"
git: https://github.com/PaddlePaddle/Paddle.git
ref: v{version}
# Before it patches a submodule, it checks out a tag there. Which ones it patches depends on the compilers.
submodules: {skip: [third_party/openvino], history: ["third_party/*"]}
# Its configure step would pip-install the last four by itself.
requirements: ["cmake>=3.18,<4", patchelf, setuptools, wheel, jinja2, pybind11-stubgen, pyyaml, typing-extensions]
requirement_files: [python/requirements.txt]
uses: [platform, cudnn, nccl]
needs:
  - {program: make, apt: make, dnf: make}
  - {program: git, apt: git, dnf: git}
  - {program: patch, apt: patch, dnf: patch}
memory_per_job_gib: 6
disk_gib: 40
downloads:
  lapack:
    read_from:
      file: cmake/external/lapack.cmake
      matching: '"(?P<archive>lapack_lnx\S+\.tar\.gz)"[\s\S]+?"(?P<site>https?://\S+)/\$[\s\S]+?_MD5 +(?P<md5>\w+)'
    optional: true
    src: "{site}/{archive}"
    checksum: md5:{md5}
    unpack: false
    to: third_party/lapack/Linux/{archive}
  mklml:
    read_from:
      file: cmake/external/mklml.cmake
      matching: '"(?P<archive>\w*mklml_lnx\S+\.tgz)"[\s\S]+?"(?P<site>https?://\S+)/\$[\s\S]+?_MD5 +(?P<md5>\w+)'
    optional: true
    machines: {x86_64: x86_64}
    src: "{site}/{archive}"
    checksum: md5:{md5}
    unpack: false
    to: third_party/mklml/Linux/{archive}
  error_messages:
    read_from:
      file: cmake/third_party.cmake
      matching: '"(?P<url>https://\S+/externalErrorMsg\S+)"[\s\S]+?"externalError"\s+MD5\s+(?P<md5>\w+)'
    optional: true
    src: "{url}"
    checksum: md5:{md5}
    unpack: false
    to: build/third_party/externalError/data/{file}
refuse:
  - source: folder
    message: Paddle runs git in its source and its submodules, and a folder is copied without its repository.
    remedy: Name the clone in git in place of path, and give your changes as commits or in patches.
  - target: 'sm_\d+[a-z].*'
    message: Paddle drops the letter of {target}.
    remedy: Name the target without it.
  - matching: ^-DCMAKE_CUDA_ARCHITECTURES
    message: Paddle ignores CMAKE_CUDA_ARCHITECTURES.
    remedy: Set gpu_targets in its place.
env:
  # Or it may call a release's tag a preview, which fails a pin on that release.
  PADDLE_VERSION: "{version}"
steps:
  # The build makes the wheel itself.
  - cmake:
      build: build
      install: false
      args:
        - -GUnix Makefiles
        - -DPY_VERSION={python_version}
        - -DPYTHON_EXECUTABLE={python}
        - -DWITH_GPU=ON
        - -DWITH_TESTING=OFF
        # This would download FlashAttention as binaries for NVIDIA's GPUs.
        - -DFA_BUILD_WITH_CACHE=OFF
        - -DCUDA_TOOLKIT_ROOT_DIR={toolkit}
        - [-DCUDA_ARCH_NAME=Manual, "-DCUDA_ARCH_BIN={arch_spaces}"]
        - -DCUDNN_ROOT={stack.cudnn}
        - -DNCCL_ROOT={stack.nccl}
    # It looks in those two folders, which are /usr unless the stack has the library, then in these, and nowhere else.
    env: {CUDNN_ROOT: "{toolkit}", NCCL_ROOT: "{toolkit}"}
wheel: build/python/dist/*.whl
checks:
  device_code: true
  # This loads libpaddle.so.
  imports: [paddle]
  gpu_commands:
    - - "{python}"
      - -c
      - |
        import paddle
        paddle.set_device("gpu")
        assert float((paddle.ones([4]) * 2).sum()) == 8
        print("a kernel gives the right sum")
