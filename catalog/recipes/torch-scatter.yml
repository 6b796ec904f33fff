description: Scatter and segment operations for PyTorch Geometric.
version: "2.1.2"
versions: "==2.1.*"
sdist: torch-scatter=={version}
checksum: sha256:69b3aa435f2424ac6a1bfb6ff702da6eb73b33ca0db38fb26989c74159258e47
automatic: without-source
against: [torch]
needs: [{python: torch}]
memory_per_job_gib: 4
disk_gib: 2
checks:
  imports: [torch_scatter]
  # A build without gpu_targets, on a host without a GPU, has only the libraries for the CPU. They tell no version.
  commands:
    - - "{python}"
      - -c
      - |
        import glob, torch, torch_scatter
        for_gpu = glob.glob(torch_scatter.__path__[0] + "/*_cuda*.so")
        assert not for_gpu or torch.ops.torch_scatter.cuda_version() > 0, "its libraries for the GPU were not loaded"
        print("its operators for the", "GPU" if for_gpu else "CPU", "are loaded")
