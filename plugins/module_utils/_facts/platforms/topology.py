"""The GPU targets of AMD GPUs and DCUs, from the kernel. ROCm's own tools prefer a list in a file to the hardware."""

from __future__ import annotations

import glob
import re

from ..._base.files import read_text
from ..gpus import Gpu, unnamed

NODES = "/sys/class/kfd/kfd/topology/nodes"
# Hygon's Z100 reports a number that would read as gfx916.
_MISREPORTED = {90106: "gfx906"}


def gfx_target(version: int) -> str:
    """90010 is gfx90a: the minor number and the stepping are written in hexadecimal."""
    return _MISREPORTED.get(version) or f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}"


def add_targets(gpus: list[Gpu], nodes: str = NODES) -> None:
    """Sets `arch` of the GPUs that were found on the PCI bus, and adds those that a sandbox hides there."""
    for path in sorted(glob.glob(f"{nodes}/*/properties")):
        node = {name: int(value) for name, value in re.findall(r"^(\w+) (\d+)$", read_text(path) or "", re.MULTILINE)}
        if not node.get("gfx_target_version"):  # A CPU.
            continue
        vendor_id, place = node.get("vendor_id") or 0x1002, node.get("location_id", 0)
        address = f"{node.get('domain', 0):04x}:{place >> 8:02x}:{place >> 3 & 0x1F:02x}.{place & 7}"
        seen = unnamed(address, f"{vendor_id:04x}", f"{node.get('device_id', 0):04x}", "0380")
        own = [gpu for gpu in gpus if gpu["vendor"] == seen["vendor"]]
        candidates = [gpu for gpu in own if gpu["address"] == seen["address"]] or [
            gpu for gpu in own if not gpu["arch"]
        ]
        if not candidates:
            gpus.append(seen)
        (candidates or [seen])[0]["arch"] = gfx_target(node["gfx_target_version"])
