"""Presets, and how an inventory's variables are laid over one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypedDict, cast

from ...module_utils._base.options import Args, Options
from ...module_utils._facts.distributions import name_of
from .catalog import Catalog, load_yaml
from .inputs import read_options

_PRESET: Options = {
    "description": {"type": "str", "required": True},
    "as_of": {"type": "str"},
    "requires": {"type": "dict", "options": {"python": {"type": "str"}, "cuda_version": {"type": "raw"}}},
    "constraints": {
        "type": "list",
        "elements": "dict",
        "options": {
            "name": {"type": "str", "required": True},
            "version": {"type": "raw", "required": True},
            "needs": {"type": "list", "elements": "str", "required": True},
        },
    },
    "variables": {"type": "dict", "required": True},
}
_WHEEL_SOURCES = ("git", "sdist", "path")
# When the key changes, these no longer describe the same thing.
_DEPENDENT_KEYS = {
    "version": ("src", "checksum"),
    "method": ("src", "checksum"),
    "src": ("checksum",),
    "sdist": ("checksum",),
}


class Constraint(TypedDict):
    name: str
    version: str
    needs: list[str]


class Preset(TypedDict):
    description: str
    as_of: str | None
    requires: dict[str, str | None] | None
    constraints: list[Constraint] | None
    variables: Args


NONE = Preset(description="", as_of=None, requires=None, constraints=None, variables={})


def load(catalog: Catalog, name: str) -> Preset:
    path = catalog.entry("preset", name)
    return cast(Preset, read_options(_PRESET, load_yaml(path), str(path)))


def apply(preset: Args, variables: Args) -> Args:
    """Mappings merge key by key, lists replace, wheels merge by name, and null removes."""
    merged = _merge(preset, variables)
    ours, theirs = preset.get("gpufleet_wheels"), variables.get("gpufleet_wheels")
    if ours and theirs and isinstance(theirs, list) and all(isinstance(wheel, Mapping) for wheel in theirs):
        wheels = {_wheel_name(wheel): wheel for wheel in ours}
        for wheel in theirs:
            wheels[_wheel_name(wheel)] = _merge(wheels.get(_wheel_name(wheel), {}), wheel)
        merged["gpufleet_wheels"] = list(wheels.values())
    return merged


def builds(preset: Preset, args: Args) -> bool:
    """Whether a wheel's options are those of one of the preset's own, at its version."""
    return any(
        _wheel_name(wheel) == _wheel_name(args) and _spelling(wheel.get("version")) == _spelling(args["version"])
        for wheel in preset["variables"].get("gpufleet_wheels") or ()
    )


def _merge(base: Args, over: Args) -> Args:
    changed = [key for key in over if key in base and _spelling(over[key]) != _spelling(base[key])]
    dropped = {dependent for key in changed for dependent in _DEPENDENT_KEYS.get(key, ())}
    if any(over.get(source) and source not in base for source in _WHEEL_SOURCES):
        dropped.update(_WHEEL_SOURCES, ("ref", "checksum"))
    merged = {key: value for key, value in base.items() if key not in dropped}
    for key, value in over.items():
        if isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = _merge(merged[key], value)
        else:
            merged[key] = value
    return {key: value for key, value in merged.items() if value is not None}


def _spelling(value: Any) -> str:
    return str(value).strip().lower().removeprefix("v")


def _wheel_name(wheel: Args) -> str:
    return name_of(str(wheel.get("name", "")))
