"""Reads the collection's own documentation blocks and argument specs."""

from __future__ import annotations

import functools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

import yaml

from .. import _collection
from .._collection import SETTINGS, components

Spec = dict[str, Any]
_NOT_IN_A_DECLARATION = ("prefix", "system_wide")


class RoleText(TypedDict, total=False):
    """What a role's files say beyond its modules' documentation. A component may leave any of it out."""

    short_description: str
    description: str | list[str]
    example: str
    """Variables, as YAML."""
    settings: list[str]
    """Those that concern this role above all, without their `gpufleet_`."""
    fact: str
    """What it adds to `gpu_stack.components`, if not its own name."""
    variable: str | list[str]
    """The description of `gpufleet_<name>`."""
    by_name: bool
    """Whether the variable maps names to options, and so supplies the module's option `name`."""
    options: dict[str, Spec]
    """Laid over the modules' options. `more_choices` adds to an option's choices."""
    own_options_only: bool
    """Whether the variable takes `options` and none of the modules'."""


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
    """The argument specs that the collection has now."""
    paths = sorted((_collection.folder() / "roles").glob("*/meta/argument_specs.yml"))
    return {
        path.parts[-3]: yaml.safe_load(path.read_text(encoding="utf-8"))["argument_specs"]["main"] for path in paths
    }


def role_texts() -> dict[str, RoleText]:
    """The components' in their order, and then those of the other roles."""
    texts: dict[str, RoleText] = {}
    for name, component in components().items():
        module = component.resolvers[0].module
        texts[name] = {
            "short_description": modules()[module]["short_description"],
            "variable": f"The options of M(gpufleet.stack.{module}).",
        }
        texts[name].update(yaml.safe_load(component.role) or {})
    return {**texts, **yaml.safe_load(Path(__file__).with_name("other_roles.yml").read_bytes())}


@functools.cache
def settings() -> dict[str, Spec]:
    """The variables that hold for a whole stack. Most are described by the option of the same name."""
    own = {name: option for module in modules().values() for name, option in module["options"].items()}
    described = {**own, **shared_options(), **_fragment("gpufleet.stack.settings")["options"]}
    return {
        f"gpufleet_{name}": {**described.get(name, {}), **{key: each for key, each in spec.items() if key != "options"}}
        for name, spec in SETTINGS.items()
    }


def shared_options() -> dict[str, Spec]:
    return {name: module["options"][name] for module in modules().values() for name in module["shared"]}


def declarations() -> dict[str, Spec]:
    """The variables that declare a component, each with its `modules` and `entry_options`. None is a setting."""
    found, texts = {}, role_texts()
    for name, component in components().items():
        own = [resolver.module for resolver in component.resolvers]
        found[f"gpufleet_{name}"] = {
            "description": texts[name]["variable"],
            "type": component.kind.__name__,
            "modules": sorted(own),
            "by_name": texts[name].get("by_name", False),
            "entry_options": _entry_options(own, texts[name]),
        }
    return {variable: spec for variable, spec in found.items() if variable not in settings()}


def _entry_options(names: list[str], text: RoleText) -> dict[str, Spec]:
    """What the variable takes, or each entry of it."""
    by_option: dict[str, dict[str, Spec]] = {}
    for module in () if text.get("own_options_only") else names:
        for name, spec in modules()[module]["options"].items():
            by_option.setdefault(name, {})[module] = spec
    options = {name: _united(specs) for name, specs in by_option.items() if name not in _NOT_IN_A_DECLARATION}
    for name, changes in text.get("options", {}).items():
        options[name] = spec = {**options.get(name, {}), **changes}
        if more := spec.pop("more_choices", None):
            spec["choices"] = [*spec["choices"], *more]
    return options


def _united(by_module: Mapping[str, Spec]) -> Spec:
    """One option that several modules have. Where they differ, its description says which does what."""
    first, *others = specs = list(by_module.values())
    if all(other == first for other in others):
        return first
    united = {key: value for key, value in first.items() if all(other.get(key) == value for other in others)}
    united["type"] = united.get("type", "raw")
    if all("choices" in spec for spec in specs):
        united["choices"] = list(dict.fromkeys(choice for spec in specs for choice in spec["choices"]))
    described = []
    for module, spec in by_module.items():
        has_own_default = spec.get("default") not in (None, []) and "default" not in united
        default = [f"The default is V({json.dumps(spec.get('default'))})."] if has_own_default else []
        described.append(" ".join([f"For M(gpufleet.stack.{module}):", *paragraphs(spec), *default]))
    return {"description": described, **united}


def paragraphs(spec: Spec, key: str = "description") -> list[str]:
    text = spec.get(key) or []
    return [text] if isinstance(text, str) else list(text)


def _fragment(name: str) -> Spec:
    file, _, part = name.removeprefix("gpufleet.stack.").partition(".")
    fragment = _collection.plugin(f"doc_fragments.{file}").ModuleDocFragment
    return yaml.safe_load(getattr(fragment, part.upper() or "DOCUMENTATION"))
