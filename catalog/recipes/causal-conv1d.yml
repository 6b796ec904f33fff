description: The causal depthwise convolution that Mamba models use.
version: "1.7.0"
versions: "==1.7.*"
sdist: causal-conv1d=={version}
checksum: sha256:3202758494eaa7b597ce1c282dfa188889506bfcb92cad3c407d26736bfcd32b
automatic: without-source
against: [torch]
needs: [{python: torch}]
requirements: [ninja, packaging, wheel]
memory_per_job_gib: 4
disk_gib: 2
env:
  # Or it downloads a wheel from GitHub, built against some other torch.
  CAUSAL_CONV1D_FORCE_BUILD: "TRUE"
refuse:
  - cuda: "<11.6"
    message: causal-conv1d needs CUDA 11.6 or later, and this stack has {cuda}.
    remedy: Choose a later CUDA, with a PyTorch that was built for it.
checks:
  imports: [causal_conv1d_cuda, causal_conv1d]
  device_code: true
