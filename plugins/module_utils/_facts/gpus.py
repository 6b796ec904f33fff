"""The host's accelerators and their driver. GPUs are found on the PCI bus, so none needs a driver to be seen."""

from __future__ import annotations

import glob
import os
from typing import TypedDict

from .._base.files import read_link, read_text

_VENDORS = {"10de": "nvidia", "1002": "amd", "1d94": "hygon", "1ded": "alibaba"}
# Display, co-processor and accelerator classes. These vendors also make bridges, audio and network devices.
GPU_CLASSES = ("03", "0b40", "12")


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
    gpus = (device for device in pci_devices() if device["class"].startswith(GPU_CLASSES))
    return [gpu for gpu in gpus if "vfio" not in (read_link(f"/sys/bus/pci/devices/{gpu['address']}/driver") or "")]


def pci_devices() -> list[Gpu]:
    return list(filter(None, map(_pci_device, sorted(glob.glob("/sys/bus/pci/devices/*")))))


def _pci_device(path: str) -> Gpu | None:
    def number(name: str) -> str:
        return (read_text(f"{path}/{name}") or "").strip()[2:6]

    vendor = number("vendor")
    return unnamed(os.path.basename(path), vendor, number("device"), number("class")) if vendor in _VENDORS else None
