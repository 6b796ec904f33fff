"""What hosts have installed, as a CycloneDX 1.6 bill of materials. Each host depends on its components."""

from __future__ import annotations

import json
import re
import time
import uuid
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from .._collection import sha256_data
from ..results import HostResult, Installed, Result

Component = dict[str, Any]
_PACKAGE_TYPES = {"apt": "deb", "dnf": "rpm"}


def render(result: Result) -> str:
    components: dict[str, Component] = {}
    dependencies = []
    for host in result.hosts.values():
        parts = {f"{part['purl']}:{sha256_data(part)[:8]}": part for part in _parts(host)}
        components.update({**parts, f"host:{host.name}": _host(host)})
        dependencies.append({"ref": f"host:{host.name}", "dependsOn": sorted(parts)})
    unknown = [f"host:{host.name}" for host in result.hosts.values() if not host.system]
    document = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid4().urn,
        "version": 1,
        "metadata": {
            "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "tools": {"components": [{"type": "application", "name": "gpufleet", "version": version("gpufleet")}]},
        },
        "components": [{"bom-ref": ref, **component} for ref, component in sorted(components.items())],
        "dependencies": dependencies,
        "compositions": [{"aggregate": "unknown", "dependencies": unknown}] if unknown else [],
    }
    return json.dumps(document, indent=2) + "\n"


def _host(host: HostResult) -> Component:
    known = {"status": host.status, "os": host.system.get("os"), "arch": host.system.get("arch")}
    known["gpus"] = ", ".join(host.system.get("gpus", ()))
    return {"type": "device", "name": host.name, "properties": _properties(known)}


def _parts(host: HostResult) -> Iterator[Component]:
    if host.system.get("driver") and all(each.component != "driver" for each in host.installed):
        yield {**_part("generic", "driver", host.system["driver"]), "type": "device-driver"}
    for each in host.installed:
        if each.component == "pip":
            yield from (_part("pypi", name, number) for name, number in each.packages.items())
        elif each.component == "packages":
            kind = f"{_PACKAGE_TYPES[host.system['package_manager']]}/{_quoted(host.system['os_id'] or 'linux')}"
            yield from (_part(kind, name, number) for name, number in each.packages.items())
        else:
            yield _installed(each)
            yield from (_part("pypi", name, number) for name, number in each.packages.items())


def _installed(each: Installed) -> Component:
    name = each.component.removeprefix("wheel:")
    part = _part("generic" if name == each.component else "pypi", name, each.version)
    part["type"] = "device-driver" if each.component == "driver" else "library"
    part["scope"] = "required" if each.active else "optional"
    if re.fullmatch(r"[0-9a-f]{64}", each.origin.get("sha256", "")):
        part["hashes"] = [{"alg": "SHA-256", "content": each.origin["sha256"]}]
    part["properties"] = _properties({name: value for name, value in each.origin.items() if name != "sha256"})
    return part


def _part(kind: str, name: str, number: str) -> Component:
    spelling = name.lower().replace("_", "-") if kind == "pypi" else name
    purl = f"pkg:{kind}/{_quoted(spelling)}@{_quoted(number)}"
    return {"type": "library", "name": name, "version": number, "purl": purl}


def _quoted(text: str) -> str:
    return quote(text, safe="", errors="replace")


def _properties(values: dict[str, Any]) -> list[dict[str, str]]:
    return [{"name": f"gpufleet:{name}", "value": value} for name, value in values.items() if value]
