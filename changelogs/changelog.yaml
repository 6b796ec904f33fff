---
ancestor: null
releases:
  0.1.0:
    release_date: '2026-12-26'
    changes:
      release_summary: >-
        The first release. gpufleet installs, builds and verifies GPU software stacks from an Ansible inventory, on one
        host or a fleet. It has never run on a GPU, and ``docs/support.md`` says what each feature has run against.
      major_changes:
        - Builds wheels from a folder, an sdist or git, once for the fleet. Presets and recipes cover TensorRT-LLM,
          Triton, flash-attn, RCCL, lmdeploy, ONNX Runtime and Paddle.
        - Checks each host before it changes anything, verifies what it installed, repairs drift, and rolls back
          toolkits, libraries and wheels.
        - Comes as the Ansible collection ``gpufleet.stack``, the ``gpufleet`` command and the Python API
          ``gpufleet.Fleet``.
        - Helps to port a package to another accelerator, with ``gpufleet inspect``, ``port``, ``build`` and
          ``diagnose``.
        - Installs NVIDIA and AMD drivers, CUDA, cuDNN, NCCL, cuBLAS, TensorRT, ROCm, RCCL, MPI, build tools, Python,
          and system and pip packages. Uses an installed Hygon DTK or Alibaba PPU SDK.
        - Operates clusters, with saved plans, rolling upgrades under Slurm or Kubernetes, bundles for hosts without
          a network, sealing for images, and reports as HTML, CSV and CycloneDX.
