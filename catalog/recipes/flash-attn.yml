description: FlashAttention, compiled against the installed PyTorch for the GPUs at hand.
version: "2.8.3"
versions: "==2.8.*"
sdist: flash-attn=={version}
against: [torch]
needs: [{python: torch}]
requirements: [ninja, packaging, psutil, wheel]
# Each job is an nvcc with two threads, and each thread can take 5 GiB.
memory_per_job_gib: 10
disk_gib: 10
env:
  # Or it downloads a wheel from GitHub, built against some other torch.
  FLASH_ATTENTION_FORCE_BUILD: "TRUE"
  NVCC_THREADS: "2"
  # It knows only 80, 90, 100 and 120 here, and drops 86 or 89 without a word. Given a list that it does not know at
  # all, it leaves the choice to PyTorch, which reads TORCH_CUDA_ARCH_LIST.
  FLASH_ATTN_CUDA_ARCHS: "as PyTorch: {arch_spaces}"
  GPU_ARCHS: "{gpu_targets}"
refuse:
  - cuda: "<11.7"
    message: flash-attn needs CUDA 11.7 or later, and this stack has {cuda}.
    remedy: Choose a later CUDA, with a PyTorch that was built for it.
  - target: gfx(?!90a|942|950|92\d|93\d).*  # The last two are Hygon's, which has its own source.
    message: flash-attn refuses {target}. Of AMD's GPUs it builds only for gfx90a, gfx942 and gfx950.
    remedy: "Take it out of gpu_targets. For a fork that has more, set recipe: none."
  - target: sm_[567]\d
    warn: true
    message: flash-attn compiles for {target}, but runs only on sm_80 and later.
checks:
  # This import loads flash_attn_2_cuda.
  imports: [flash_attn]
  device_code: true
