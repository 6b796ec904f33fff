# PyTorch, its toolkit, and an extension that is compiled once for both kinds of GPU. See docs/pytorch.md.
all:
  vars:
    gpufleet_preset: pytorch-2.14
    gpufleet_wheels:
      - {name: causal-conv1d, gpu_targets: [sm_80, sm_90]}
  hosts:
    gpu[01:04]:
