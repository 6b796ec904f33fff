"""Where a host's driver comes from: the catalog's repositories and package names for its system."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ....module_utils._base.errors import StackError
from ....module_utils._base.versions import fields
from ....module_utils._components.driver.package_set import apt_pin, headers
from ....module_utils._facts.package_query import Package
from ....module_utils._runtime.artifacts import Artifact
from ....module_utils._tools.packages.apt import DEBIAN_ARCHES
from ..._planning.context import Context
from ..._planning.steps import Args

_CONTAINER_TOOLKIT = "nvidia-container-toolkit"


def sources(setup: Mapping[str, Any], args: Args, context: Context) -> dict[str, Any]:
    """`packages` (at the driver's version), `unpinned`, `tools`, `headers`, `repositories` and `artifacts`."""
    catalog, manager = context.catalog.document("drivers"), context.facts["os"]["package_manager"]
    names = _names(setup["version"], context)
    installs = not setup["adopted"]
    parts = [setup["modules"], "persistence"] if installs and setup["method"] == "package" else []
    parts += ["fabric_manager"] * setup["fabric_manager"]
    found: dict[str, Any] = {"packages": [], "unpinned": [], "repositories": [], "artifacts": {}}
    if parts:
        entry = _entry(catalog, setup, args, context)
        _add_packages(found, entry, parts, setup, args, names)
        entry = {**entry, **{name: args[f"repository_{name}"] for name in ("url", "key") if args[f"repository_{name}"]}}
        _add_repository(found, "nvidia" if setup["vendor"] == "nvidia" else "amdgpu", entry, args, names, context)
    if setup["container_toolkit"]:
        found["unpinned"].append(_CONTAINER_TOOLKIT)
        entry = catalog.get(f"nvidia/container-toolkit/{manager}", {})
        _add_repository(found, _CONTAINER_TOOLKIT, entry, args, names, context)
    if installs and setup["method"] == "runfile":
        url = catalog["nvidia/runfile"]["url"].format(**names)
        found["artifacts"]["runfile"] = context.artifact(args, {"url": url})
    found["tools"] = ["dkms", "gcc", "make"] if setup["method"] == "runfile" else ["dkms"]
    found["headers"] = headers(manager, setup["kernel"])
    found["system_packages"] = _for_a_bundle(found, setup)
    found["apt_pin"] = apt_pin(setup["version"], passing=True) if setup["vendor"] == "nvidia" else None
    return found


def _for_a_bundle(found: Mapping[str, Any], setup: Mapping[str, Any]) -> list[str]:
    version = setup["version"] if len(fields(setup["version"])) > 1 else f"{setup['version']}.*"
    pinned = [f"{name}={version}" if setup["vendor"] == "nvidia" else name for name in found["packages"]]
    return [*pinned, *found["unpinned"], *([] if setup["adopted"] else [found["headers"], *found["tools"]])]


def _names(version: str, context: Context) -> dict[str, str]:
    system, machine = context.facts["os"], context.facts["arch"]
    return {
        "version": version,
        "branch": version.partition(".")[0],
        "system": _systems(system)[0].replace(".", ""),
        "release": system["version"] or "",
        "codename": system["codename"] or "",
        "arch": context.vendor_arch,
        "machine": machine,
        "debian_arch": DEBIAN_ARCHES.get(machine, machine),
    }


def _systems(system: Mapping[str, Any]) -> list[str]:
    """The catalog's names for a system, the most exact first."""
    release = system["version"] or ""
    if system["id"] in ("rhel", "rocky", "almalinux", "ol", "centos"):
        return [f"rhel{release.partition('.')[0]}", "rhel"]
    return [f"{system['id']}{release}", system["id"]]


def _entry(catalog: Mapping[str, Any], setup: Mapping[str, Any], args: Args, context: Context) -> Mapping[str, Any]:
    system, stem = context.facts["os"], f"{setup['vendor']}/{setup['origin']}/"
    entry = next((catalog[stem + name] for name in _systems(system) if stem + name in catalog), None)
    if entry is None and args["packages"]:
        return {"sets": [{"since": 0}]}
    if entry is None:
        known = ", ".join(name.removeprefix(stem) for name in catalog if name.startswith(stem)) or "none"
        raise StackError(
            "driver-not-installable",
            f"The catalog has no {setup['vendor']} driver packages (origin: {setup['origin']}) for {system['name']}.",
            f"It has them for {known}. Use method: runfile, name them in packages, or drop gpufleet_driver: "
            "the toolkit installs without it and leaves the host's driver alone.",
        )
    return entry


def _add_packages(
    found: dict[str, Any],
    entry: Mapping[str, Any],
    parts: list[str],
    setup: Mapping[str, Any],
    args: Args,
    names: Mapping[str, str],
) -> None:
    chosen = [each for each in entry["sets"] if (each["since"],) <= fields(setup["version"])][-1]
    for part in parts:
        listed = args["packages"] if part == setup["modules"] and args["packages"] else chosen.get(part)
        if part == "persistence":
            found["unpinned"] += (listed or []) if setup["persistence"] else []
        elif listed:
            found["packages"] += [_package_name(_filled(name, names)) for name in listed]
        elif not args["packages"]:
            raise StackError(
                "driver-not-installable",
                f"The origin {setup['origin']} has no {part.replace('_', ' ')} package for this host.",
                "Use origin: vendor, or name the packages in packages.",
            )


def _add_repository(
    found: dict[str, Any], name: str, entry: Mapping[str, Any], args: Args, names: Mapping[str, str], context: Context
) -> None:
    if not (args["add_repository"] and entry.get("url")):
        return
    if not entry.get("key"):
        message = "A repository needs its signing key: signatures are always checked."
        raise StackError("bad-value", message, "Give repository_key, a URL or a file.")

    repository = {"name": name, "url": _filled(entry["url"], names), "suite": _filled(entry.get("suite", "/"), names)}
    found["repositories"].append(
        {**repository, **{key: entry[key] for key in ("components", "settings") if key in entry}}
    )
    key: Artifact = context.locate(_filled(entry["key"], names), None, args["remote_src"])
    found["artifacts"][f"{name}-key"] = key


def _filled(text: str, names: Mapping[str, str]) -> str:
    for field, value in names.items():
        text = text.replace(f"{{{field}}}", value)
    return text


def _package_name(text: str) -> str:
    package = Package.parse(text)
    if package.version:
        raise StackError("bad-value", f"The driver's package {text} has a version.", "Give that in version.")
    return package.name
