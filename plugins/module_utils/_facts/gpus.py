"""The host's accelerators and their driver. GPUs are found on the PCI bus, so none needs a driver to be seen."""

from __future__ import annotations

import contextlib
import glob
import os
import re
import shutil
from typing import Mapping, TypedDict

from .._base.files import read_link, read_text
from .._base.process import query
from . import driver_status

_VENDORS = {"10de": "nvidia", "1002": "amd", "1d94": "hygon", "1ded": "alibaba"}
# Display, co-processor and accelerator classes. These vendors also make bridges, audio and network devices.
_GPU_CLASSES = ("03", "0b40", "12")
_DEVICE_NODES = re.compile(r"/dev/(nvidia\d+|kfd|alixpu_ppu\d+)$")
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


Gpu = TypedDict(
    "Gpu",
    {
        "address": str,
        "vendor": str,
        "vendor_id": str,
        "device_id": "str | None",
        "class": str,
        "name": "str | None",
        "arch": "str | None",
    },
)


class ListedGpu(TypedDict):
    address: str
    driver: str
    arch: str | None
    name: str


def find_all(listed: list[ListedGpu]) -> list[Gpu]:
    """Those on the bus, with what nvidia-smi has `listed` about them."""
    gpus = [device for device in pci_devices() if device["class"].startswith(_GPU_CLASSES)]
    for row in listed:
        gpu = next((gpu for gpu in gpus if gpu["address"] == row["address"]), None)
        if gpu is None:  # WSL and some sandboxes show no PCI bus.
            gpu = unnamed(row["address"], "10de", None, "0302")
            gpus.append(gpu)
        gpu["name"], gpu["arch"] = row["name"], row["arch"]
    return gpus


def unnamed(address: str, vendor_id: str, device_id: str | None, pci_class: str) -> Gpu:
    return {
        "address": address,
        "vendor": _VENDORS.get(vendor_id, "amd"),
        "vendor_id": vendor_id,
        "device_id": device_id,
        "class": pci_class,
        "name": None,
        "arch": None,
    }


def on_bus() -> list[Gpu]:
    """The GPUs that are this host's own to drive, and not passed through to a guest."""
    gpus = (device for device in pci_devices() if device["class"].startswith(_GPU_CLASSES))
    return [gpu for gpu in gpus if "vfio" not in (read_link(f"/sys/bus/pci/devices/{gpu['address']}/driver") or "")]


def parse_gpu_list(text: str) -> list[ListedGpu]:
    """Rows of `pci.bus_id, driver_version, [compute_cap,] name`."""
    rows = re.findall(r"^\w*(\w{4}:\w\w:\w\w\.\w), ([\d.]+), (?:(\d+\.\d|\[.*?\]), )?(.*?)\s*$", text, re.MULTILINE)
    return [
        {
            "address": address.lower(),
            "driver": driver,
            "arch": f"sm_{capability.replace('.', '')}" if capability[:1].isdigit() else None,
            "name": name,
        }
        for address, driver, capability, name in rows
    ]


def usable() -> bool:
    """Whether this user could run something on a GPU, so that a failure to do so counts."""
    status = driver_status.read()
    if status["record"].get("staged") or driver_status.reboot_reason(
        status, status["record"].get("vendor") or "nvidia"
    ):
        return False  # What is installed for the coming driver cannot be tried on the one that runs.
    return any(os.access(node, os.R_OK | os.W_OK) for node in glob.glob("/dev/*") if _DEVICE_NODES.match(node))


def holders(env: Mapping[str, str]) -> list[str]:
    """The processes that hold a GPU, as `name (pid)`."""
    found: dict[str, str] = {}
    smi = shutil.which("nvidia-smi", path=env.get("PATH"))
    if smi:  # It also sees other users' processes, whose open files we may not read.
        answer = query([smi, "--query-compute-apps=pid,process_name", "--format=csv,noheader"], env).output
        found.update(re.findall(r"^(\d+), (.*)$", answer, re.MULTILINE))
    if any(_DEVICE_NODES.match(node) for node in glob.glob("/dev/*")):
        for descriptor in glob.glob("/proc/[0-9]*/fd/*"):
            with contextlib.suppress(OSError):
                if _DEVICE_NODES.match(os.readlink(descriptor)):
                    pid = descriptor.split("/")[2]
                    found.setdefault(pid, (read_text(f"/proc/{pid}/comm") or "").strip())
    return [f"{name} ({pid})" for pid, name in found.items() if name not in _SERVICES]


def pci_devices() -> list[Gpu]:
    return list(filter(None, map(_pci_device, sorted(glob.glob("/sys/bus/pci/devices/*")))))


def _pci_device(path: str) -> Gpu | None:
    def number(name: str) -> str:
        return (read_text(f"{path}/{name}") or "").strip()[2:6]

    vendor = number("vendor")
    return unnamed(os.path.basename(path), vendor, number("device"), number("class")) if vendor in _VENDORS else None


def nvidia_smi(env: Mapping[str, str]) -> tuple[list[ListedGpu], str | None]:
    """The GPUs that the driver lists, and its complaint if it has one."""
    smi = shutil.which("nvidia-smi", path=env.get("PATH"))
    if not smi:
        return [], None
    for fields in ("compute_cap,name", "name"):  # Drivers before about 510 do not know compute_cap.
        done = query([smi, f"--query-gpu=pci.bus_id,driver_version,{fields}", "--format=csv,noheader,nounits"], env)
        if done.status != 2:
            break
    return parse_gpu_list(done.output), done.output.strip()[:300] if done.status else None
