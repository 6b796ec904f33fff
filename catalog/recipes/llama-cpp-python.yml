description: llama.cpp's Python bindings, with its CUDA backend.
version: "0.3.38"
versions: "==0.3.*"
sdist: llama-cpp-python=={version}
checksum: sha256:0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f
automatic: without-source
isolated: true
needs: [{cuda_library: cublas}]
memory_per_job_gib: 3
disk_gib: 5
cmake_args:
  - -DGGML_CUDA=ON
  # The wheel goes to other hosts, whose processors may lack what this one has.
  - -DGGML_NATIVE=OFF
checks:
  # This import loads libllama, which links to the backend.
  imports: [llama_cpp]
  files: ["llama_cpp/lib/libggml-cuda.so*"]
  device_code: true
