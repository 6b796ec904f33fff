"""Who is using the host's GPUs."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import shutil
from typing import Mapping

from .._base.files import read_text
from .._base.process import query

DEVICE_NODES = re.compile(r"/dev/(nvidia\d+|kfd|alixpu_ppu\d+)$")


# These hold a GPU open for as long as the host is up, and use none of the stack.
_SERVICES = (
    "nvidia-persiste",
    "nv-fabricmanage",
    "nv-hostengine",
    "dcgm-exporter",
    "nvidia-smi",
    "nvidia-imex",
    "nvidia-device-p",
    "gpu-feature-dis",
    "Xorg",
    "gnome-shell",
)


def holders(env: Mapping[str, str]) -> list[str]:
    """The processes that hold a GPU, as `name (pid)`."""
    found: dict[str, str] = {}
    smi = shutil.which("nvidia-smi", path=env.get("PATH"))
    if smi:  # It also sees other users' processes, whose open files we may not read.
        answer = query([smi, "--query-compute-apps=pid,process_name", "--format=csv,noheader"], env).output
        found.update(re.findall(r"^(\d+), (.*)$", answer, re.MULTILINE))
    if any(DEVICE_NODES.match(node) for node in glob.glob("/dev/*")):
        for descriptor in glob.glob("/proc/[0-9]*/fd/*"):
            with contextlib.suppress(OSError):
                if DEVICE_NODES.match(os.readlink(descriptor)):
                    pid = descriptor.split("/")[2]
                    found.setdefault(pid, (read_text(f"/proc/{pid}/comm") or "").strip())
    return [f"{name} ({pid})" for pid, name in found.items() if name not in _SERVICES]
