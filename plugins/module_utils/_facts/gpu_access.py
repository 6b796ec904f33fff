"""Whether a proof has a GPU to run on."""

from __future__ import annotations

import glob
import os

from . import driver_status
from .gpu_use import DEVICE_NODES


def usable() -> bool:
    """Whether this user could run something on a GPU, so that a failure to do so counts."""
    status = driver_status.read()
    if status["record"].get("staged") or driver_status.reboot_reason(
        status, status["record"].get("vendor") or "nvidia"
    ):
        return False  # What is installed for the coming driver cannot be tried on the one that runs.
    return any(os.access(node, os.R_OK | os.W_OK) for node in glob.glob("/dev/*") if DEVICE_NODES.match(node))
