"""Reads a recipe. An unknown key is an error, so a slip of the pen cannot silently change a build."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import StackError
from ...module_utils._base.names import normal_name
from ...module_utils._base.options import VERSION, Args, Option, Options
from ...module_utils._build import placeholders
from ...module_utils._build.options import CHECKS
from .._config.catalog import load_yaml
from .._config.declaration import Declaration
from .._config.inputs import read_options

_TEXT: Option = {"type": "str"}
_TEXTS: Option = {"type": "list", "elements": "str"}
_WORDS: Option = {"type": "list", "elements": "raw"}
_FLAG: Option = {"type": "bool"}
_MAPPING: Option = {"type": "dict"}
_STEP_KINDS = ("pep517", "cmake", "run")
NO_RECIPE = "none"


def _records(**options: Option) -> Option:
    return {"type": "list", "elements": "dict", "options": options}


# What a recipe, the recipe that depends on it, and the user may each say of one build.
_SHARED: Options = {
    **dict.fromkeys(("git", "ref", "sdist", "src", "checksum"), _TEXT),
    **dict.fromkeys(("patches", "requirements", "cmake_args"), _TEXTS),
    "version": VERSION,
    "env": _MAPPING,
    "memory_per_job_gib": {"type": "float"},
    "depends": _MAPPING,
}
DEPENDENCY: Options = {
    **_SHARED,
    "recipe": _TEXT,
    "enabled": _FLAG,
    "path": _TEXT,
    "remote_src": _FLAG,
    "jobs": {"type": "int"},
    "ref_from": _records(file={**_TEXT, "required": True}, key=_TEXT),
}
_STEP: Option = _records(
    pep517={"type": "dict", "options": {"config_settings": _MAPPING}},
    cmake={
        "type": "dict",
        "options": {"source": _TEXT, "build": _TEXT, "args": _WORDS, "targets": _TEXTS, "install": _FLAG},
    },
    run=_WORDS,
    cwd=_TEXT,
    if_exists=_TEXT,
    env=_MAPPING,
)
RECIPE: Options = {
    **_SHARED,
    **dict.fromkeys(("description", "wheel", "label"), _TEXT),
    **dict.fromkeys(("project", "against", "uses", "programs"), _TEXTS),
    **dict.fromkeys(("submodules", "lfs", "isolated", "repair", "narrow_targets", "allow_prebuilt"), _FLAG),
    "kind": {"type": "str", "choices": ["wheel", "native", "source"], "default": "wheel"},
    "automatic": {"type": "str", "choices": ["always", "without-source"]},
    "disk_gib": {"type": "float"},
    "tools": _MAPPING,
    "packages": _WORDS,
    "needs": _records(
        program=_TEXT, file=_TEXT, component=_TEXT, cuda_library=_TEXT, python=_TEXT, apt=_TEXT, dnf=_TEXT
    ),
    "refuse": _records(matching={**_TEXT, "required": True}, message={**_TEXT, "required": True}, remedy=_TEXT),
    "steps": _STEP,
    "checks": {"type": "dict", "options": CHECKS},
}


def find(declaration: Declaration, recipe: str | None, name: str, beside: Path | None = None) -> Path | None:
    """The file that `recipe` names or, without one, the catalog's recipe for `name` if there is one."""
    if not recipe:
        return declaration.catalog.entries("recipe").get(name)
    if recipe.lower() == NO_RECIPE:
        return None
    if not recipe.lower().endswith((".yml", ".yaml")):
        return declaration.catalog.entries("recipe").get(normal_name(recipe)) or declaration.catalog.entry(
            "recipe", recipe
        )
    path = beside / recipe if beside else declaration.find_file(recipe)
    if not path.is_file():
        raise StackError("unknown-recipe", f"The controller has no recipe {path}.", "Correct the path.")
    return path


def load(path: Path) -> Args:
    """The keys that the recipe sets. Raises Problems or StackError."""
    document = load_yaml(path)
    if isinstance(document.get("steps"), list):
        document["steps"] = [_spelt_out(step) for step in document["steps"]]
    recipe = given(read_options(RECIPE, document, path.name))
    for step in recipe.get("steps", ()):
        if sum(kind in step for kind in _STEP_KINDS) != 1:
            raise _bad(path, f"each step needs exactly one of {', '.join(_STEP_KINDS)}")
        if any(isinstance(word, bool | float | Mapping) for word in step.get("run", ())):
            raise _bad(path, f"YAML did not read every word of {step['run']} as text, so quote them")
    for rule in recipe.get("refuse", ()):
        try:
            re.compile(rule["matching"])
        except re.error as error:
            raise _bad(path, f"{rule['matching']} is not a regular expression: {error}") from None
    if recipe["kind"] == "native" and not recipe.get("steps"):
        raise _bad(path, "a native build needs steps")
    _check_placeholders(path, recipe)
    return recipe


def given(value: Any) -> Any:
    """Without the options that were left out."""
    if isinstance(value, Mapping):
        return {name: given(item) for name, item in value.items() if item is not None}
    return [given(item) for item in value] if isinstance(value, list) else value


def _check_placeholders(path: Path, recipe: Args) -> None:
    """Other text in braces may be a script's own, so only a near miss is a mistake."""
    text = str([recipe.get(key) for key in ("steps", "env", "cmake_args", "wheel", "programs", "checks")])
    for name, _unused, member in (
        each.partition(".") for each in re.findall(r"(?<!\$)\{([a-z_]+(?:\.[\w-]+)?)\}", text)
    ):
        known = placeholders.GROUPS if member else placeholders.NAMES
        close = difflib.get_close_matches(name, known, n=1, cutoff=0.85)
        if close and name not in known:
            raise _bad(path, f"there is no placeholder {{{name}}}. Did you mean {{{close[0]}}}? If not, rename it")
        if name == "depends" and member and member not in recipe.get("depends", {}):
            raise _bad(path, f"a placeholder names {member}, and the recipe has no dependency {member}")


def _spelt_out(step: Any) -> Any:
    """`- cmake` and `- cmake:` both mean `- cmake: {}`."""
    if isinstance(step, str):
        return {step: {}}
    if isinstance(step, Mapping):
        return {key: {} if value is None and key in _STEP_KINDS[:2] else value for key, value in step.items()}
    return step


def _bad(path: Path, why: str) -> StackError:
    return StackError("bad-recipe", f"In {path}, {why}.", "See docs/recipes.md.")
