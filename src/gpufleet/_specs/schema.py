"""A JSON Schema for a YAML inventory, and for a file in group_vars or host_vars."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .._collection import Catalog
from . import documentation
from .documentation import Spec

Schema = dict[str, Any]
# Any value may be a template or come from a vault, which are text, and null takes a preset's value away.
_TYPES = {
    "str": ["string", "integer", "null"],
    "path": ["string", "null"],
    "bool": ["boolean", "string", "null"],
    "int": ["integer", "string", "null"],
    "float": ["number", "string", "null"],
    "list": ["array", "string", "null"],
    "dict": ["object", "string", "null"],
}
_TEMPLATE = {"type": ["string", "null"], "pattern": r"\{\{|^\$ANSIBLE_VAULT"}


def build() -> Schema:
    settings, shared = documentation.settings(), documentation.shared_options()
    variables = {name: _option(name, spec) for name, spec in settings.items()}
    variables["gpufleet_preset"]["examples"] = sorted(Catalog().entries("preset"))
    variables.update({name: _declaration(spec, shared) for name, spec in documentation.declarations().items()})
    group = {
        "vars": _reference("variables"),
        "hosts": {"additionalProperties": _reference("variables")},
        "children": {"additionalProperties": _reference("group")},
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "gpufleet inventory variables",
        "properties": {name: _reference(f"variables/properties/{name}") for name in variables},
        "additionalProperties": _reference("group"),
        "definitions": {
            "group": {"properties": group},
            "variables": {"properties": variables},
            "shared": {"properties": {name: _option(name, spec) for name, spec in shared.items()}},
        },
    }


def _declaration(spec: Spec, shared: Mapping[str, Spec]) -> Schema:
    options = {
        name: _reference(f"shared/properties/{name}") if each == shared.get(name) else _option(name, each)
        for name, each in spec["entry_options"].items()
    }
    shape = _mapping(options, spec["entry_options"])
    if spec["type"] == "list":
        shape = {"items": shape}
    elif spec["by_name"]:
        shape = {"additionalProperties": shape}
    return {"description": _description(spec), "type": _TYPES[spec["type"]], **shape}


def _option(name: str, spec: Spec) -> Schema:
    schema: Schema = {"description": _description(spec)}
    kind = "str" if name == "version" or name.endswith("_version") else spec.get("type", "str")
    if kind in _TYPES:
        schema["type"] = _TYPES[kind]  # So the number 12.10, which YAML reads as 12.1, is marked.
    if spec.get("default") is not None:
        schema["default"] = spec["default"]
    inner: Schema = {"anyOf": [{"enum": list(spec["choices"])}, _TEMPLATE]} if "choices" in spec else {}
    if suboptions := spec.get("suboptions"):
        inner = _mapping({key: _option(key, each) for key, each in suboptions.items()}, suboptions)
    return {**schema, **({"items": inner} if kind == "list" and inner else inner)}


def _mapping(options: Schema, specs: Mapping[str, Spec]) -> Schema:
    aliases: Schema = {alias: {} for spec in specs.values() for alias in spec.get("aliases", ())}
    return {"properties": {**aliases, **options}, "additionalProperties": False}


def _reference(path: str) -> Schema:
    return {"$ref": f"#/definitions/{path}"}


def _description(spec: Spec) -> str:
    return re.sub(r"\b(?:[BCEIMOUV]|RV)\(([^)]*)\)", r"\1", " ".join(documentation.paragraphs(spec)))
