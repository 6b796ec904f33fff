"""Every component's proof. A receipt names its own."""

from __future__ import annotations

from . import build_tool, pip_packages, python_env, system_packages
from .cuda import proof
from .driver import proof as _driver
from .mpi import proof as _mpi
from .mpi import python
from .nvidia import bindings
from .nvidia import proof as _nvidia_library
from .platform import proof as _platform_proof
from .rccl import proof as _rccl_proof
from .wheel import proof as _wheel_proof

ALL = (
    _driver.PROOF,
    proof.PROOF,
    _platform_proof.PROOF,
    _rccl_proof.PROOF,
    python_env.PROOF,
    build_tool.PROOF,
    system_packages.PROOF,
    pip_packages.PROOF,
    _mpi.PROOF,
    python.PROOF,
    _wheel_proof.PROOF,
    _nvidia_library.PROOF,
    bindings.PROOF,
)
