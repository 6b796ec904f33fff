description: Scatter and segment operations for PyTorch Geometric.
version: "2.1.2"
sdist: torch-scatter=={version}
checksum: sha256:69b3aa435f2424ac6a1bfb6ff702da6eb73b33ca0db38fb26989c74159258e47
automatic: without-source
against: [torch]
needs: [{python: torch}]
memory_per_job_gib: 4
disk_gib: 2
checks:
  imports: [torch_scatter]
  # The import takes the libraries for the CPU where those for the GPU are missing. Only the latter tell a version.
  commands:
    - - "{python}"
      - -c
      - |
        import torch, torch_scatter
        version = torch.ops.torch_scatter.cuda_version()
        assert version > 0 or not (torch.version.cuda or torch.version.hip), "its GPU libraries were not loaded"
        print("its operators are loaded, and built with", version)
