"""One installation of a platform: all that planning, building and verifying need to know of its vendor."""

from __future__ import annotations

import glob
import os
from dataclasses import dataclass
from typing import Any, Iterable, Mapping, Sequence, TypedDict, cast

from ..._base import gpu_targets
from ..._base.errors import StackError
from ..._base.versions import fields
from .. import site_environment
from ..gpus import Gpu
from .kinds import KINDS, Kind
from .languages import HIP, Language

FIRST_WITH_CLANG = (3, 5)
_FIRST_CALLED_AMD = (4, 1)
_ROCM_PARTS = ("HIP_PATH", "HIP_CLANG_PATH", "HSA_PATH", "DEVICE_LIB_PATH", "HIP_DEVICE_LIB_PATH")
_LIBRARY_FOLDERS = ("lib64", "lib", "lib/*-linux-gnu", "hip/lib", "rccl/lib", "targets/*/lib")


class PlatformDict(TypedDict):
    kind: str
    path: str
    version: str
    compiler: str
    language_version: str


@dataclass(frozen=True)
class Platform:
    """Plain data, so `Platform(**platform.to_dict())` crosses between host and controller."""

    kind: str
    path: str
    version: str
    """The vendor's own number: a DTK's is not a ROCm release."""
    compiler: str
    language_version: str
    """Of nvcc or HIP. Empty where no file or tool tells."""

    def to_dict(self) -> PlatformDict:
        return cast(PlatformDict, vars(self))

    def __str__(self) -> str:
        return f"{self.traits.title} {self.version} in {self.path}"

    @property
    def traits(self) -> Kind:
        return KINDS[self.kind]

    @property
    def language(self) -> Language:
        return self.traits.language

    @property
    def home(self) -> str:
        """What CUDA_HOME or ROCM_PATH names."""
        return os.path.join(self.path, self.traits.home).rstrip("/")

    @property
    def label(self) -> str:
        """`cu126`, `rocm6.2`, `dtk24043`, `ppu1.4.2`."""
        forms = {"series": ".".join(self.version.split(".")[:2]), "release": self.version}
        digits = {f"{name}_digits": text.replace(".", "") for name, text in forms.items()}
        return self.traits.label.format(**forms, **digits)

    @property
    def uses_hcc(self) -> bool:
        """Before 3.5, ROCm compiled with hcc, which has other flags and another format for device code."""
        return self.kind == "rocm" and (1,) < fields(self.version) < FIRST_WITH_CLANG

    @property
    def identity(self) -> dict[str, str]:
        """What a build's key should hold. The path is left out, so that hosts share builds wherever they keep it."""
        return {"kind": self.kind, "version": self.version, "language_version": self.language_version}

    def targets(self, declared: Sequence[str] | None, gpus: Iterable[Gpu]) -> list[str]:
        """The declared targets, else those of this platform's GPUs. Empty leaves the choice to the project."""
        prefix = self.language.target_prefix
        foreign = [target for target in declared or () if not target.startswith(prefix)]
        if foreign:
            message = f"{self} cannot compile for {', '.join(foreign)}."
            raise StackError("unsupported-gpu-arch", message, f"Name targets that start with {prefix} in gpu_targets.")
        own = (gpu["arch"] for gpu in gpus if gpu["vendor"] == self.traits.gpu_vendor and gpu["arch"])
        return gpu_targets.parse(declared or self.traits.fixed_targets or own)

    def target_variables(self, targets: Sequence[str]) -> dict[str, str]:
        return self.language.variables(targets) if targets else {}

    def cmake_arguments(self, targets: Sequence[str]) -> list[str]:
        return self.language.cmake_arguments(targets) if targets else []

    def missing_targets(self, report: Mapping[str, Any], targets: Iterable[str]) -> list[str]:
        """Those of `targets` for which an inspection report shows no code."""
        if self.traits.fixed_targets or self.uses_hcc:
            return []
        held = self.language.targets_in(report)
        return [each for each in targets if gpu_targets.machine_code(each).partition(":")[0] not in held]

    # What follows reads the platform's files, so it works on its host alone.

    def environment(self, base: Mapping[str, str], targets: Sequence[str] = ()) -> dict[str, str]:
        """`base` after the vendor's script, with this platform before any other, set up to compile for `targets`."""
        script = os.path.join(self.path, self.traits.script or "")
        env = dict(base)
        if self.language is HIP:  # These outrank ROCM_PATH, and may be left over from another ROCm.
            other = os.path.realpath(base.get("ROCM_PATH", self.path))
            for name in _ROCM_PARTS if other != os.path.realpath(self.path) else ():
                if name in env and f"{os.path.realpath(env[name])}/".startswith(f"{other}/"):
                    del env[name]
        if os.path.isfile(script):
            env = site_environment.load(env, [script], None)
        env.update(dict.fromkeys(self.traits.own_variables, self.path))
        env.update(dict.fromkeys(self.language.home_variables, self.home))
        for name, folders in self._search_paths().items():
            rest = [each for each in env.get(name, "").split(os.pathsep) if each and each not in folders]
            env[name] = os.pathsep.join([*folders, *rest])
        if self.language is not HIP:
            env["CUDACXX"] = self.compiler
        else:  # Or hipcc, and HIP's CMake package, may choose NVIDIA wherever they find an nvcc.
            release = fields(self.version if self.kind == "rocm" else self.language_version)
            env["HIP_PLATFORM"] = "hcc" if (1,) < release < _FIRST_CALLED_AMD else "amd"
        return {**env, **self.target_variables(targets)}

    def library_folders(self) -> list[str]:
        """Those that hold shared libraries, without duplicates through links."""
        folders: dict[str, str] = {}
        for pattern in _LIBRARY_FOLDERS:
            for folder in sorted(glob.glob(f"{glob.escape(self.home)}/{pattern}")):
                if next(glob.iglob(f"{glob.escape(folder)}/lib*.so*"), None):
                    folders.setdefault(os.path.realpath(folder), folder)
        return list(folders.values())

    def library(self, name: str) -> str | None:
        """The path of `libnccl.so`, for example, or of a numbered form of it."""
        patterns = (f"{glob.escape(folder)}/{name}*" for folder in self.library_folders())
        return next((path for pattern in patterns for path in sorted(glob.glob(pattern)) if os.path.exists(path)), None)

    def _search_paths(self) -> dict[str, list[str]]:
        if self.home == "/usr":  # A distribution's folders are searched anyway, and must not come first.
            return {}
        paths = {"PATH": [os.path.dirname(self.compiler)], "LD_LIBRARY_PATH": self.library_folders()}
        if self.language is HIP:  # Else CMake pairs this compiler with the system's HIP, and says nothing.
            paths.update(CMAKE_PREFIX_PATH=[self.home], LIBRARY_PATH=self.library_folders())
        return {name: folders for name, folders in paths.items() if folders}
