"""Proves each package by importing it."""

from __future__ import annotations

import re
from typing import Iterable, Iterator

from ..._base.errors import StackError
from ..._facts import gpu_access
from ..._install.component import HostComponent
from ..._runtime.checks import Check, passed, skipped
from ..._runtime.declared import declared_packages
from ..._runtime.session import Session
from ..._state.pip_receipt import PipDetails
from ..._state.receipts import Receipt

_NO_DRIVER = re.compile(r"lib(cuda|nvidia-ml)\.so\.1: cannot open|Found no NVIDIA driver|no CUDA-capable device")


_IMPORT = "import importlib, sys; print(getattr(importlib.import_module(sys.argv[1]), '__version__', ''))"


def check_imports(session: Session, receipt: Receipt, names: Iterable[str]) -> Iterator[Check]:
    env = session.stack_env()
    for name in names:
        package = receipt.details_as(PipDetails)["packages"][name]
        if not package["imports"]:
            yield skipped(name, "it has no module of its own to import")
        for module in package["imports"]:
            command = [
                *(session.params.get("launcher") or []),
                receipt.details_as(PipDetails)["python"],
                "-sBc",
                _IMPORT,
                module,
            ]
            done = session.run(command, f"Importing {module}", env=env, check=False)
            last = (done.output.strip().splitlines() or [""])[-1]
            if not done.status:
                yield passed(name, f"import {module}: {last or package['version']}")
            elif _NO_DRIVER.search(done.output) and not gpu_access.usable():
                yield skipped(name, f"{module} needs a GPU driver to be imported, and this host has none")
            else:
                raise StackError("import-failed", f"{name} is installed, and {module} cannot be imported: {last[:300]}")


def _prove(session: Session, receipt: Receipt) -> Iterator[Check]:
    return check_imports(session, receipt, declared_packages(session, receipt))


COMPONENT = HostComponent("pip_packages", _prove)
