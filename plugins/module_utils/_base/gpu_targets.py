"""GPU architectures: the one spelling that we keep (`sm_80`, `sm_90a`, `sm_90+ptx`, `gfx906`), and each tool's."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Iterable, Mapping

from .errors import StackError
from .process import query

_CUDA = re.compile(r"(?:sm_?|compute_)?([1-9]\d?)\.?(\d)([af]?)(?:-real|-virtual|\+ptx)?")
_AMD = re.compile(r"gfx[0-9a-f]{3,4}(?::\w+[+-])*")
PTX = "+ptx"
"""Ends a target whose PTX is wanted too, which the driver can compile for later GPUs."""
_TEGRA = (32, 53, 62, 72, 87, 88, 101, 110)


def parse(values: Iterable[object]) -> list[str]:
    """Reads targets as people write them: `8.0;9.0+PTX`, `80-real`, `SM_80, sm_90a`, `gfx906`."""
    targets = set()
    for word in re.findall(r"[^\s;,]+", " ".join(map(str, values)).lower()):
        target = usual_name(word)
        if not target:
            raise StackError("bad-value", f"{word!r} is not a GPU target.", "Write targets as sm_80, 9.0a or gfx906.")
        targets.add(target + PTX if word.endswith(PTX) else target)
    targets -= {machine_code(target) for target in targets if target.endswith(PTX)}
    return sorted(targets, key=lambda target: (number(target), target))


def usual_name(word: str) -> str | None:
    """Of one architecture, in lower case. None if it is not one."""
    cuda = _CUDA.fullmatch(word)
    if cuda:
        return "sm_" + "".join(cuda.groups())
    return word if _AMD.fullmatch(word) else None


def machine_code(target: str) -> str:
    """`sm_90` for `sm_90+ptx`."""
    return target[: -len(PTX)] if target.endswith(PTX) else target


def number(target: str) -> int:
    """90 for `sm_90a`, and 0 for a target that is not NVIDIA's."""
    match = re.match(r"sm_(\d+)", target)
    return int(match.group(1)) if match else 0


def best_match(gpu: str, available: Iterable[str]) -> str | None:
    fitting = [target for target in available if runs_on(target, gpu)]
    return max(fitting, key=lambda target: (number(target), -len(target)), default=None)


def runs_on(target: str, gpu: str) -> bool:
    """Machine code runs on later GPUs of its major version, unless either is a Tegra or it is for one chip: sm_100a."""
    built, own = number(target), number(gpu)
    portable = built not in _TEGRA and own not in _TEGRA and not machine_code(target).endswith("a")
    return built == own or (portable and built // 10 == own // 10 and built < own)


def known_to(nvcc: Path | str, env: Mapping[str, str]) -> list[str]:
    return re.findall(r"sm_\d+", query([nvcc, "--list-gpu-code"], env).output)


def best_cuda_targets(gpus: Iterable[str | None], nvcc: Path | str, env: Mapping[str, str]) -> list[str]:
    """What this nvcc should compile for, to serve these GPUs."""
    wanted = [gpu for gpu in gpus if gpu and number(gpu)]
    known = known_to(nvcc, env) if wanted else []
    return parse(filter(None, (best_match(gpu, known) for gpu in wanted)))


def gencode_flags(targets: Iterable[str]) -> list[str]:
    flags = []
    for target in targets:
        virtual = machine_code(target).replace("sm", "compute")
        codes = [machine_code(target), virtual] if target.endswith(PTX) else [target]
        flags += [f"-gencode=arch={virtual},code={code}" for code in codes]
    return flags
