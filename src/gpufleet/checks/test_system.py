"""What the host's package manager and init system say."""

from __future__ import annotations

import shlex

import pytest
from testinfra.host import Host

from gpufleet.checks.stack import Component, Stack

from .._collection import package_query


def _system_packages(stack: Stack) -> list[str]:
    """Those that are declared by name, and those that the receipts list."""
    names = [
        package_query.Package.parse(each).name for each in stack.declared.get("packages", ()) if isinstance(each, str)
    ]
    for component in stack.components.values():
        names += component.details.get("packages" if component.name == "packages" else "system_packages", ())
    return list(dict.fromkeys(names))


@pytest.mark.applies(when=_system_packages)
@pytest.mark.remedy("Run gpufleet apply, as root.")
def test_packages(host: Host, stack: Stack) -> None:
    """testinfra's own `package` knows no name that a package only provides, such as libz-dev."""
    missing = _system_packages(stack)
    for manager, program in (("apt", "apt-get"), ("dnf", "dnf")):
        if missing and host.exists(program):
            outputs = [host.run(shlex.join(argv)).stdout for argv in package_query.commands(manager, missing)]
            installed = package_query.parse(outputs, missing)
            missing = [name for name in missing if name not in installed]
    if missing:
        pytest.fail(f"Not installed: {', '.join(missing)}.")


@pytest.mark.applies(when=lambda stack, component: component.details.get("services"))
@pytest.mark.remedy("See why with systemctl status, and start it with systemctl enable --now.")
def test_services(host: Host, stack: Stack, component: Component) -> None:
    if not host.file("/run/systemd/system").is_directory:
        pytest.skip("systemd does not run here")
    for name in component.details["services"]:
        service = host.service(name)
        if not (service.is_enabled and service.is_running):
            pytest.fail(f"{name} is not {'running' if service.is_enabled else 'enabled'}.")
