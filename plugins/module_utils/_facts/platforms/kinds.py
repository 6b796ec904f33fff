"""What is the same for every installation of a vendor's platform."""

from __future__ import annotations

from typing import NamedTuple

from .languages import CUDA, HIP, Language


class Kind(NamedTuple):
    title: str
    language: Language
    gpu_vendor: str
    """As in the facts' `gpus`."""
    accelerator: str
    """What `inspect` calls the binaries that run here."""
    label: str
    """A wheel's local version: `series` is 12.6, `release` 12.6.3, and the `_digits` forms have no dots."""
    device_tool: str
    """The command that lists the devices."""
    runtime_library: str
    collectives_library: str
    home: str = ""
    """Where the compiler, headers and libraries are, below the platform's own folder."""
    script: str | None = None
    """The vendor's script that sets the environment up."""
    own_variables: tuple[str, ...] = ()
    fixed_targets: tuple[str, ...] = ()
    """What every device of this kind is compiled for. Its binaries do not show targets."""
    vendor_packages: tuple[str, ...] = ()
    """Python packages of which only the vendor's build works."""
    vendor_labels: tuple[str, ...] = ()
    own_collectives: bool = False
    """Whether its collectives library is a fork, which the public source cannot replace."""


_TORCH = ("torch", "torchvision", "torchaudio", "triton")

KINDS = {
    "cuda": Kind("CUDA", CUDA, "nvidia", "cuda", "cu{series_digits}", "nvidia-smi", "libcudart.so", "libnccl.so"),
    "rocm": Kind("ROCm", HIP, "amd", "rocm", "rocm{series}", "rocm-smi", "libamdhip64.so", "librccl.so"),
    "dcu": Kind(
        *("DTK", HIP, "hygon", "rocm", "dtk{release_digits}", "hy-smi", "libamdhip64.so", "librccl.so"),
        script="env.sh",
        own_variables=("DTKROOT",),
        vendor_packages=_TORCH,
        vendor_labels=("das", "dtk"),
        own_collectives=True,
    ),
    "ppu": Kind(
        *("PPU SDK", CUDA, "alibaba", "ppu", "ppu{release}", "ppu-smi -L", "libcudart.so", "libnccl.so"),
        home="CUDA_SDK",
        script="envsetup.sh",
        own_variables=("PPU_SDK", "PPU_HOME", "PPU_PATH"),
        fixed_targets=("sm_80",),
        vendor_packages=_TORCH,
        vendor_labels=("ppu", "ptg", "sail"),
        own_collectives=True,
    ),
}
