"""Reads the collection's own documentation blocks and argument specs."""

from __future__ import annotations

import functools
from typing import Any

import yaml

from .. import _collection
from .._collection import SETTINGS, components

Spec = dict[str, Any]


@functools.cache
def modules() -> dict[str, Spec]:
    """Each module's DOCUMENTATION, `examples` and `return`. `shared` names the options from its fragments."""
    found = {}
    for path in sorted((_collection.folder() / "plugins" / "modules").glob("[!_]*.py")):
        module = _collection.plugin(f"modules.{path.stem}")
        spec = yaml.safe_load(module.DOCUMENTATION)
        own = spec.get("options") or {}
        shared: Spec = {}
        for fragment in map(_fragment, spec.get("extends_documentation_fragment", ())):
            shared.update(fragment.get("options") or {})
        shared = {name: option for name, option in shared.items() if not name.startswith("_")}
        found[path.stem] = {
            **spec,
            "options": {**own, **{name: {**option, **own.get(name, {})} for name, option in shared.items()}},
            "shared": [name for name in shared if name not in own],
            "examples": module.EXAMPLES.strip(),
            "return": yaml.safe_load(getattr(module, "RETURN", "")) or {},
        }
    return found


@functools.cache
def roles() -> dict[str, Spec]:
    paths = sorted((_collection.folder() / "roles").glob("*/meta/argument_specs.yml"))
    return {
        path.parts[-3]: yaml.safe_load(path.read_text(encoding="utf-8"))["argument_specs"]["main"] for path in paths
    }


@functools.cache
def settings() -> dict[str, Spec]:
    """The variables that hold for a whole stack. Most are described by the option of the same name."""
    shared = {name: module["options"][name] for module in modules().values() for name in module["shared"]}
    own = {name: option for module in modules().values() for name, option in module["options"].items()}
    described = {**own, **shared, **_fragment("gpufleet.stack.settings")["options"]}
    found = {}
    for name, spec in SETTINGS.items():
        documented = described.get(name) or _role_variables().get(f"gpufleet_{name}", {})
        found[f"gpufleet_{name}"] = {**documented, **{key: value for key, value in spec.items() if key != "options"}}
    return found


def declarations() -> dict[str, Spec]:
    """The variables that declare a component, each with the `modules` whose options it takes. None is a setting."""
    found = {}
    for name, component in components().items():
        own = [resolver.module for resolver in component.resolvers]
        variable = f"gpufleet_{name}"
        documented = _role_variables().get(variable, {})
        found[variable] = {**documented, "type": component.kind.__name__, "modules": sorted(own)}
    return {variable: spec for variable, spec in found.items() if variable not in settings()}


def paragraphs(spec: Spec, key: str = "description") -> list[str]:
    text = spec.get(key) or []
    return [text] if isinstance(text, str) else list(text)


def _role_variables() -> dict[str, Spec]:
    return {name: option for role in roles().values() for name, option in role.get("options", {}).items()}


def _fragment(name: str) -> Spec:
    file, _, part = name.removeprefix("gpufleet.stack.").partition(".")
    fragment = _collection.plugin(f"doc_fragments.{file}").ModuleDocFragment
    return yaml.safe_load(getattr(fragment, part.upper() or "DOCUMENTATION"))
