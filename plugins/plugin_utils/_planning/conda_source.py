"""Finds a conda for a step: the host's own, else the controller's micromamba, which is one file and can be lent."""

from __future__ import annotations

import platform
import shutil
from collections.abc import Iterator, Sequence

from ...module_utils._base.errors import StackError
from ...module_utils._runtime.call import Artifact
from ...module_utils._tools.conda import MISSING
from .context import Context
from .steps import Step


def available(context: Context) -> bool:
    return bool(context.facts["conda"] or context.declaration.settings.get("bundle") or to_lend(context.facts["arch"]))


def bring(step: Step, context: Context, packages: Sequence[str]) -> None:
    """Says that the step makes a conda environment of `session.call["conda_packages"]`."""
    step.downloads.conda_packages = list(packages)
    lent = None if context.facts["conda"] else to_lend(context.facts["arch"])
    if lent:
        step.downloads.artifacts["micromamba"] = Artifact(lent, None, "controller")


def can_bring(step: Step, context: Context) -> Iterator[StackError]:
    if step.downloads.conda_packages and not available(context):
        yield MISSING


def to_lend(arch: str) -> str | None:
    """This machine's micromamba, if a host with that processor can run it."""
    alike = (platform.system(), platform.machine()) == ("Linux", arch)
    return shutil.which("micromamba") if alike else None
