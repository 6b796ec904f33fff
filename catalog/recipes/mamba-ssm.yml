description: Mamba's selective scan.
version: "2.3.2.post1"
versions: "==2.3.*"
sdist: mamba-ssm=={version}
checksum: sha256:104cc47e9101e5401a675fa2b784f2952b9b037f3b1dd83b5ac544394e95d028
automatic: without-source
against: [torch]
needs: [{python: torch}]
requirements: [ninja, packaging, wheel]
memory_per_job_gib: 4
disk_gib: 3
env:
  # Or it downloads a wheel from GitHub, built against some other torch.
  MAMBA_FORCE_BUILD: "TRUE"
refuse:
  - cuda: "<11.6"
    message: mamba-ssm needs CUDA 11.6 or later, and this stack has {cuda}.
    remedy: Choose a later CUDA, with a PyTorch that was built for it.
checks:
  # The package itself starts Triton on import, which needs a GPU.
  imports: [selective_scan_cuda]
  device_code: true
