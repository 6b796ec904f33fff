"""Reboots a host from within one of our actions, with Ansible's own `reboot`."""

from __future__ import annotations

from ...module_utils._base.errors import StackError
from .host import Host


def reboot(host: Host, timeout: int) -> None:
    host.progress("rebooting")
    result = host.run_action("ansible.builtin.reboot", {"reboot_timeout": timeout, "msg": "gpufleet: new GPU driver"})
    if result.get("failed"):
        remedy = "Look at its console. If it only boots slowly, raise reboot_timeout."
        raise StackError("reboot-failed", f"The host did not reboot: {result.get('msg')}", remedy)
