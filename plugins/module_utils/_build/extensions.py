"""What a wheel's build is given so that it compiles its GPU code, for the right GPUs, against the installed torch."""

from __future__ import annotations

import os
import re
from typing import Mapping

from .._base import gpu_targets
from .._facts import torch_builds
from .._facts.platforms.languages import CUDA
from .._tools import torch_files
from . import torch_rules
from .build_files import BuildFiles, gpu_sources
from .stand_ins import Corrections
from .toolchain import Toolchain
from .tree import Tree

_ASKS_FOR_PREBUILT = re.compile(r"PRECOMPILED|PREBUILT|FORCE_BUILD")


class Extension:
    def __init__(self, toolchain: Toolchain, tree: Tree, files: BuildFiles) -> None:
        self._toolchain, self._spec, self._files = toolchain, toolchain.spec, files
        declared = "torch" in self._spec.against or files.uses_torch
        self._package = toolchain.python.get("torch") if declared and "torch" in toolchain.against else None
        self._torch = torch_builds.installed(self._package)
        self._has_kernels = self._spec.checks.get("device_code", bool(gpu_sources(tree.source_files)))

    @property
    def torch_is_cpu_only(self) -> bool:
        return bool(self._torch and self._torch.kind == torch_builds.CPU)

    def require_fitting_torch(self) -> None:
        """A CPU-only torch is in order for an extension that is not asked for GPU code."""
        platform, torch = self._toolchain.platform, self._torch
        asked = self._spec.gpu_targets or self._spec.checks.get("device_code")
        compiles = self._has_kernels and (asked or (self._toolchain.targets and not self.torch_is_cpu_only))
        error = torch_rules.mismatch(self._spec.name, torch, platform) if platform and torch and compiles else None
        if error:
            raise error

    @property
    def may_download(self) -> bool:
        """Whether a prebuilt wheel was asked for, with our option or with the project's own switch."""
        own = (name for name in self._spec.env if _ASKS_FOR_PREBUILT.search(name))
        is_on = {name: self._spec.env[name].lower() in ("1", "true", "on", "yes") for name in own}
        return self._spec.allow_prebuilt or any(on != ("FORCE" in name) for name, on in is_on.items())

    def variables(self, env: Mapping[str, str]) -> dict[str, str]:
        switches = {} if self._spec.allow_prebuilt else self._files.switches("FORCE_BUILD")
        toolchain, wanted = self._toolchain, self._spec.checks.get("device_code") is not False
        if toolchain.platform and toolchain.targets and wanted and not self.torch_is_cpu_only:
            switches.update({"FORCE_CUDA": "1", **self._files.switches("FORCE_CUDA")})
            if toolchain.language is not CUDA:
                switches["HIP_ARCHITECTURES"] = ",".join(toolchain.targets)
        unset = {name: value for name, value in switches.items() if name not in env}
        return {**unset, **self._targets_for_nvcc(env), **self._torchs_libraries(env)}

    def corrections(self, env: Mapping[str, str]) -> Corrections:
        platform, targets = self._toolchain.platform, self._toolchain.targets
        nvcc = platform.compiler if platform and platform.kind == "cuda" and self._spec.narrow_targets else None
        known = list(map(gpu_targets.number, gpu_targets.known_to(nvcc, env))) if nvcc and targets else []
        # A GPU that is newer than nvcc lives on the PTX that the project chooses.
        narrowed = targets if all(gpu_targets.number(target) in known for target in targets) else []
        standard = torch_files.cxx_standard(self._package) if self._package else None
        # PyTorch's builder takes nvcc from CUDA_HOME where it does not use ninja.
        in_cuda_home = bool(self._package or (narrowed and self._files.names_targets))
        return Corrections(narrowed, known, standard, torch_files.HEADERS, in_cuda_home)

    def _targets_for_nvcc(self, env: Mapping[str, str]) -> dict[str, str]:
        """A project that never mentions architectures would get nvcc's default, so nvcc itself is told."""
        targets, spec = self._toolchain.targets, self._spec
        flags = [env.get("NVCC_APPEND_FLAGS", ""), env.get("NVCC_PREPEND_FLAGS", "")]
        recipe = repr([spec.steps, spec.env, spec.cmake_args])
        chosen = self._files.chooses_targets(*flags, recipe) or re.search(r"\{\w*(arch|gpu_targets)\w*\}", recipe)
        if chosen or self._toolchain.language is not CUDA or not targets:
            return {}
        return {"NVCC_APPEND_FLAGS": " ".join([flags[0], *CUDA.flags(targets)]).strip()}

    def _torchs_libraries(self, env: Mapping[str, str]) -> dict[str, str]:
        """torch's headers include cuBLAS's, cuSPARSE's and cuSOLVER's, which a small toolkit lacks."""
        platform = self._toolchain.platform
        if not (self._package and platform and platform.kind == "cuda"):
            return {}
        cache = self._toolchain.session.work_dir / "cache" / "torch-libraries"
        folder = torch_files.supplement(self._package, [f"{platform.home}/include"], platform.library_folders(), cache)
        if not folder:
            return {}
        paths = {"CPATH": folder / "include", "LIBRARY_PATH": folder / "lib", "CMAKE_PREFIX_PATH": folder}
        return {name: os.pathsep.join(filter(None, [env.get(name), str(path)])) for name, path in paths.items()}
