---
description: PyTorch 2.14 with the CUDA compiler that it was built with, ready to compile extensions. Needs no root.
requires:
  python: ">=3.10"
variables:
  gpufleet_cuda: {method: pip, version: auto}
  gpufleet_pip: [torch==2.14.1, numpy, ninja]
