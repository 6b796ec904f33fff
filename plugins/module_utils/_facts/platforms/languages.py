"""The two languages that platforms compile, and how each build tool is told the compiler and the GPU targets."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, Mapping, Sequence

from ..._base import gpu_targets


class Language(ABC):
    name: str
    suffix: str
    target_prefix: str
    home_variables: tuple[str, ...]
    targets_without_gpu: tuple[str, ...] = ()
    """For a test compile on a host with no GPU, where the compiler has no default of its own."""

    def translate(self, cuda_source: str) -> str:
        return cuda_source

    @abstractmethod
    def spellings(self, targets: Sequence[str]) -> dict[str, str]:
        """The targets as one word: `cmake`, `torch`, and `numbers` with commas."""

    @abstractmethod
    def flags(self, targets: Sequence[str]) -> list[str]:
        """For the compiler's own command line."""

    @abstractmethod
    def variables(self, targets: Sequence[str]) -> dict[str, str]:
        """What CMake, PyTorch's extension builder and the compiler read from the environment."""

    @abstractmethod
    def cmake_arguments(self, targets: Sequence[str]) -> list[str]: ...

    @abstractmethod
    def targets_in(self, report: Mapping[str, Any]) -> list[str]:
        """The targets that an inspection report has code for."""


class _Cuda(Language):
    name, suffix, target_prefix = "CUDA", ".cu", "sm_"
    home_variables = ("CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT")

    def spellings(self, targets: Sequence[str]) -> dict[str, str]:
        numbers = [gpu_targets.machine_code(target)[len("sm_") :] for target in targets]
        majors = [str(gpu_targets.number(target) // 10) for target in targets]
        dotted = [f"{major}.{number[len(major) :]}" for major, number in zip(majors, numbers)]
        with_ptx = [each + "+PTX" * target.endswith(gpu_targets.PTX) for each, target in zip(dotted, targets)]
        return {"cmake": ";".join(numbers), "torch": ";".join(with_ptx), "numbers": ",".join(numbers)}

    def flags(self, targets: Sequence[str]) -> list[str]:
        return gpu_targets.gencode_flags(targets)

    def variables(self, targets: Sequence[str]) -> dict[str, str]:
        spelt = self.spellings(targets)
        return {"CUDAARCHS": spelt["cmake"], "TORCH_CUDA_ARCH_LIST": spelt["torch"]}

    def cmake_arguments(self, targets: Sequence[str]) -> list[str]:
        return [f"-DCMAKE_CUDA_ARCHITECTURES={self.spellings(targets)['cmake']}"]

    def targets_in(self, report: Mapping[str, Any]) -> list[str]:
        return gpu_targets.parse([*report["sass"], *report["ptx"]])


class _Hip(Language):
    name, suffix, target_prefix = "HIP", ".cpp", "gfx"
    home_variables = ("ROCM_PATH", "ROCM_HOME")
    targets_without_gpu = ("gfx906",)

    def translate(self, cuda_source: str) -> str:
        return cuda_source.replace("cuda_runtime", "hip/hip_runtime").replace("cuda", "hip").replace("CUDA", "HIP")

    def spellings(self, targets: Sequence[str]) -> dict[str, str]:
        return {"cmake": ";".join(targets), "torch": ";".join(targets), "numbers": ",".join(targets)}

    def flags(self, targets: Sequence[str]) -> list[str]:
        return [f"--offload-arch={target}" for target in targets]

    def variables(self, targets: Sequence[str]) -> dict[str, str]:
        listed = dict.fromkeys(("AMDGPU_TARGETS", "GPU_TARGETS", "GPU_ARCHS", "PYTORCH_ROCM_ARCH"), ";".join(targets))
        # Without this one, hipcc on a host with no GPU builds for gfx803, and exits with 0.
        return {**listed, "HCC_AMDGPU_TARGET": ",".join(targets)}

    def cmake_arguments(self, targets: Sequence[str]) -> list[str]:
        return [
            f"-D{name}={';'.join(targets)}" for name in ("AMDGPU_TARGETS", "GPU_TARGETS", "CMAKE_HIP_ARCHITECTURES")
        ]

    def targets_in(self, report: Mapping[str, Any]) -> list[str]:
        return list(report["gfx"])


CUDA: Language = _Cuda()
HIP: Language = _Hip()
