description: DeepSpeed with its fused Adam compiled ahead of time. Other operators are turned on with DS_BUILD_* in env.
version: "0.20.4"
versions: "==0.20.*"
sdist: deepspeed=={version}
checksum: sha256:28e2d1458830c52507d8ffdb4fc315e8eef9d93e9ae981f68269efaeebdf0e75
automatic: without-source
against: [torch]
needs: [{python: torch}]
requirements: [ninja, packaging, psutil, py-cpuinfo, wheel]
memory_per_job_gib: 4
disk_gib: 2
env:
  DS_BUILD_FUSED_ADAM: "1"
  # Or a host without a GPU gets the operators for the CPU.
  DS_ACCELERATOR: cuda
checks:
  imports: [deepspeed.ops.adam.fused_adam_op]
  device_code: true
