---
description: lmdeploy 0.3.0, rebuilt for Alibaba's PPU against the vendor's torch and Open MPI 4.1.5
as_of: "2024-10-30"  # of its torch, which is the later of the two
constraints:
  # Its own bounds. The kernels of its PyTorch engine import get_cuda_stream, which Triton 3 lacks.
  - {name: lmdeploy, version: "0.3", needs: ["triton>=2.1,<2.3"]}
variables:
  gpufleet_platform: {kind: ppu}
  gpufleet_packages:
    - {apt: rapidjson-dev, dnf: rapidjson-devel}
  gpufleet_mpi: {implementation: openmpi, method: build, version: "4.1.5", mpi4py: false}
  gpufleet_pip: [torch==2.5.1+ppu1.4.2]
  gpufleet_wheels:
    - {name: lmdeploy, version: "0.3.0", label: auto}
