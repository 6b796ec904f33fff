description: Gaussian splatting, with its kernels compiled ahead of their first use.
version: "1.5.3"
versions: "==1.5.*"
sdist: gsplat=={version}
checksum: sha256:343f080c470e891ba3c697c03bdf0952cb982d1d535fdc24adb23c2cb4fba906
automatic: without-source
against: [torch]
needs: [{python: torch}]
requirements: [ninja]
memory_per_job_gib: 4
disk_gib: 3
env:
  BUILD_NO_CUDA: "0"
checks:
  imports: [gsplat.csrc]
  device_code: true
