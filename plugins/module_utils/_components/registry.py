"""Every component, for verifying and rolling back. Ansible ships only what is imported, so each has a line here."""

from __future__ import annotations

# ruff: noqa: F401
# pylint: disable=unused-import
from .._install.component import HostComponent
from .cuda.proof import COMPONENT as CUDA
from .driver.proof import COMPONENT as DRIVER
from .mpi.proof import COMPONENT as MPI
from .mpi.python_proof import COMPONENT as MPI4PY
from .nvidia.bindings_component import COMPONENT as TENSORRT_BINDINGS
from .nvidia.proof import COMPONENT as NVIDIA_LIBRARY
from .packages.component import COMPONENT as PACKAGES
from .pip.component import COMPONENT as PIP
from .platform.proof import COMPONENT as PLATFORM
from .python.component import COMPONENT as PYTHON
from .rccl.proof import COMPONENT as RCCL
from .tools.component import COMPONENT as TOOLS
from .wheel.proof import COMPONENT as WHEEL

COMPONENTS = {each.name: each for each in list(globals().values()) if isinstance(each, HostComponent)}
