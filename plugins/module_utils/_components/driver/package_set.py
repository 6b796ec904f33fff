"""Which packages make up a driver. They carry its version, and are installed, moved and held as one set."""

from __future__ import annotations

import re
from typing import Sequence

from ..._facts.driver_status import DriverRecord, DriverStatus, module_of
from ..._facts.package_query import Inventory
from .setup import Setup

FAMILIES = {
    "nvidia": ["*nvidia*", "*cuda*", "libnv*", "libxnvctrl*"],
    "amd": ["amdgpu-dkms*"],
}


def upstream(version: str) -> str:
    """The vendor's part of a package's version: `3:560.35.05-1.el9` gives 560.35.05."""
    return version.rpartition(":")[2].partition("-")[0]


def headers(manager: str | None, kernel: str) -> str:
    """The package with a kernel's headers. In the RHEL family, each flavour of kernel has a name of its own."""
    if manager != "dnf":
        return f"linux-headers-{kernel}"
    release, flavour = re.findall(r"^(.*?)(?:\+((?:\d+k|rt|debug)[\w-]*))?$", kernel)[0]
    return "-".join(filter(None, ["kernel", "uek" if "uek." in release else flavour, "devel", release]))


def apt_pin(version: str, passing: bool = False) -> str:
    """Without it apt picks the newest version of each part. A `passing` pin outranks that of the installed version."""
    pattern = f"{version}-*" if "." in version else f"{version}.*"
    fields = {"Package": " ".join(FAMILIES["nvidia"]), "Pin": f"version {pattern}", "Pin-Priority": 1001 + passing}
    return "# Written by gpufleet.\n" + "".join(f"{name}: {value}\n" for name, value in fields.items())


def members(vendor: str, version: str | None, inventory: Inventory) -> list[str]:
    """AMD's packages do not carry the release's number, and there is only one set of them."""
    return sorted({each.name for each in inventory.values() if vendor == "amd" or upstream(each.version) == version})


def faults(setup: Setup, status: DriverStatus, inventory: Inventory) -> list[str]:
    """What is wrong with this host's driver, whatever a receipt in a prefix, perhaps a shared one, says."""
    record, vendor = status["record"], setup["vendor"]
    if record.get("version") != setup["version"] or not record.get("complete"):
        return ["this host has not finished installing it"]
    found = [f"{name} is missing" for name in record["held"] if name not in inventory]
    found += [f"{name} is not held" for name in record["held"] if name in inventory and not inventory[name].held]
    if vendor == "nvidia" and module_of(status, vendor)["installed"] != record["version"]:
        found.append(f"its libraries are at {module_of(status, vendor)['installed'] or 'no version'}")
    if not status["built"] and not setup["other_kernel"]:
        found.append("the running kernel has no module")
    return found


def replaced(setup: Setup, record: DriverRecord, earlier: Sequence[str]) -> list[str]:
    """What of the earlier set cannot move along to the new version, and has to go."""
    if setup["adopted"] or setup["vendor"] == "amd":
        return []
    others = [name for name in earlier if name not in setup["packages"]]
    if setup["method"] == "runfile" and setup["found_method"] == "package":
        return others
    return [name for name in others if name in record.get("packages", ()) or _of_another_kind(name, setup)]


def _of_another_kind(name: str, setup: Setup) -> bool:
    """Whether its name has another branch in it, or is that of the other kind of module."""
    words = name.split("-")
    if any(len(word) == 3 and word.isdigit() and not setup["version"].startswith(word) for word in words):
        return True
    names_a_module = bool({"open", "dkms"} & set(words)) or "kernel-source" in name or words[0] == "kmod"
    return (names_a_module or name == "cuda-drivers") and ("open" in words) != (setup["modules"] == "open")
