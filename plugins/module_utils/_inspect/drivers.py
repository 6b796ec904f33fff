"""Whether an NVIDIA driver is new enough for what an inspection report shows."""

from __future__ import annotations

import re
from typing import Iterable, Iterator, Mapping, NamedTuple, Tuple

from .._base.errors import StackError
from .._base.versions import fields

Version = Tuple[int, int]

# What the catalog's releases leave out: those before 11.1, and 12.7, which came only as a driver.
_OTHER_BRANCHES = {"9.0": 384, "9.1": 387, "9.2": 396, "10.0": 410, "10.1": 418, "10.2": 440, "11.0": 450, "12.7": 565}
_FIRST_CUDA_OF_OLDER_GPUS = {75: (10, 0), 80: (11, 0)}
# Any other PTX ISA is in step with its CUDA: 8.4 came with 12.4, and 9.1 with 13.1.
_CUDA_OF_PTX = {
    "6.0": (9, 0),
    "6.1": (9, 1),
    "6.2": (9, 2),
    "6.3": (10, 0),
    "6.4": (10, 1),
    "6.5": (10, 2),
    "8.6": (12, 7),
    "8.7": (12, 8),
    "8.8": (12, 9),
}


class Shortfall(NamedTuple):
    cuda: Version
    reason: str


class Driver:
    def __init__(self, version: str, releases: Iterable[Mapping[str, str]]) -> None:
        """`version` is `550.54.14`, or the `12.4` that nvidia-smi prints. `releases` is the catalog's CUDA table."""
        self._branches = {_major_and_minor(cuda): branch for cuda, branch in _OTHER_BRANCHES.items()}
        self._first_cuda = dict(_FIRST_CUDA_OF_OLDER_GPUS)
        for release in releases:
            cuda = _major_and_minor(release["version"])
            self._branches.update((cuda, branch) for branch in fields(release["paired_driver"])[:1])
            for gpu in map(int, re.findall(r"\d+", release["architectures"])):
                if gpu > max(_FIRST_CUDA_OF_OLDER_GPUS):
                    self._first_cuda[gpu] = min(cuda, self._first_cuda.get(gpu, cuda))
        self.cuda = self._newest_cuda(version)

    def shortfall(self, gpu: str, cuda_major: int | None, ptx_isa: str | None = None) -> Shortfall | None:
        """Why it is too old for a binary on `gpu`, or None. `ptx_isa` is given if it must compile PTX."""
        cuda, subject = max(self._needs(gpu, cuda_major, ptx_isa), key=lambda need: need[0], default=((0, 0), ""))
        if cuda <= self.cuda:
            return None
        branch = min((branch for release, branch in self._branches.items() if release >= cuda), default=None)
        driver = f"driver {branch} or newer" if branch else f"a driver newer than {max(self._branches.values())}"
        reason = f"{subject} needs {driver} (CUDA {_dotted(cuda)}); this one supports CUDA {_dotted(self.cuda)}."
        return Shortfall(cuda, reason)

    def _newest_cuda(self, version: str) -> Version:
        parts = re.fullmatch(r"[vr]?(\d{1,4})(?:\.(\d{1,3}))?(?:\.\d+)?", version.strip().lower())
        if not parts:
            raise StackError(
                "driver-version-invalid",
                f"{version!r} is not a driver version.",
                "Write it as nvidia-smi does: 550.54.14, or the CUDA version beside it, 12.4.",
            )
        if int(parts[1]) < 100:
            return int(parts[1]), int(parts[2] or 0)
        if int(parts[1]) > max(self._branches.values()):
            return max(self._branches)[0], 99  # newer than the catalog, so no minor version is held against it
        return max((cuda for cuda, branch in self._branches.items() if branch <= int(parts[1])), default=(8, 0))

    def _needs(self, gpu: str, cuda_major: int | None, isa: str | None) -> Iterator[tuple[Version, str]]:
        if first := self._first_cuda.get(int(gpu[len("sm_") :])):
            yield first, f"An {gpu} GPU"
        # The first driver of a major version runs all of its minor versions.
        if cuda_major:
            yield (cuda_major, 0), f"It is built with CUDA {cuda_major}, which"
        # PTX has no such leeway: the driver's own compiler must know the ISA.
        if isa:
            major, minor = _major_and_minor(isa)
            cuda = _CUDA_OF_PTX.get(isa, (major + 4, minor))
            yield cuda, f"It has no machine code for {gpu}, and compiling its PTX {isa}"


def _major_and_minor(version: str) -> Version:
    major, minor = (*fields(version), 0, 0)[:2]
    return major, minor


def _dotted(version: Version) -> str:
    return f"{version[0]}.{version[1]}"
