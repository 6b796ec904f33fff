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
from .._config.inputs import did_you_mean, read_options
from . import recipe_versions
from .refusals import CONDITIONS, RANGES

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
    **dict.fromkeys(("git", "ref", "sdist", "src", "checksum", "as_of", "made_for"), _TEXT),
    **dict.fromkeys(("patches", "requirements", "requirement_files", "cmake_args"), _TEXTS),
    "version": VERSION,
    "env": _MAPPING,
    "memory_per_job_gib": {"type": "float"},
    "depends": _MAPPING,
    "downloads": _MAPPING,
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
    **dict.fromkeys(("description", "wheel", "label", "versions"), _TEXT),
    **dict.fromkeys(("project", "against", "uses", "programs"), _TEXTS),
    **dict.fromkeys(("lfs", "isolated", "repair", "narrow_targets", "allow_prebuilt"), _FLAG),
    "kind": {"type": "str", "choices": ["wheel", "native", "source"], "default": "wheel"},
    "automatic": {"type": "str", "choices": ["always", "without-source"]},
    "submodules": _FLAG,
    "disk_gib": {"type": "float"},
    "tools": _MAPPING,
    "packages": _WORDS,
    "needs": _records(
        **dict.fromkeys(("program", "file", "component", "cuda_library", "python", "apt", "dnf"), _TEXT),
        headers={"type": "str", "choices": ["python"]},
    ),
    "refuse": _records(
        **{**dict.fromkeys(CONDITIONS, _TEXT), "source": {**_TEXT, "choices": ["git", "sdist", "archive", "folder"]}},
        message={**_TEXT, "required": True},
        remedy=_TEXT,
        warn=_FLAG,
    ),
    "steps": _STEP,
    "checks": {"type": "dict", "options": CHECKS},
}
_SUBMODULE_RULES: Option = {"type": "dict", "options": {"skip": _TEXTS, "history": _TEXTS}}
_FOR_ALL_VERSIONS = ("kind", "version", "automatic")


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


def load(path: Path, version: str | None = None) -> Args:
    """The keys that the recipe sets for `version`, or else for its own. Raises Problems or StackError."""
    whole = load_yaml(path)
    _check_versions(path, whole)
    document = recipe_versions.for_version(whole, version or str(whole.get("version", "")))
    if isinstance(document.get("steps"), list):
        document["steps"] = [_spelt_out(step) for step in document["steps"]]
    options = {**RECIPE, "submodules": _SUBMODULE_RULES} if isinstance(document.get("submodules"), Mapping) else RECIPE
    recipe = given(read_options(options, document, path.name))
    for step in recipe.get("steps", ()):
        if sum(kind in step for kind in _STEP_KINDS) != 1:
            raise _bad(path, f"each step needs exactly one of {', '.join(_STEP_KINDS)}")
        if any(isinstance(word, bool | float | Mapping) for word in step.get("run", ())):
            raise _bad(path, f"YAML did not read every word of {step['run']} as text, so quote them")
    for rule in recipe.get("refuse", ()):
        _check_refusal(path, rule)
    if recipe["kind"] == "source" and recipe.get("downloads"):
        raise _bad(path, "nothing is built, so its downloads belong in the recipe that depends on it")
    if recipe["kind"] == "native" and not recipe.get("steps"):
        raise _bad(path, "a native build needs steps")
    _check_placeholders(path, recipe, whole)
    return {**recipe, "differs_by_version": "by_version" in whole}


def given(value: Any) -> Any:
    """Without the options that were left out."""
    if isinstance(value, Mapping):
        return {name: given(item) for name, item in value.items() if item is not None}
    return [given(item) for item in value] if isinstance(value, list) else value


def _check_versions(path: Path, document: Args) -> None:
    """The values of an entry of `by_version` are checked when it is used."""
    entries = document.get("by_version", [])
    if not (isinstance(entries, list) and all(isinstance(each, Mapping) and "versions" in each for each in entries)):
        raise _bad(path, "by_version must be a list of entries that each have versions")
    for each in (document, *entries):
        if "versions" in each:
            _check_range(path, "versions", each["versions"])
    known = [key for key in RECIPE if key not in _FOR_ALL_VERSIONS]
    for key in (key for each in entries for key in each if key not in known):
        raise StackError("unknown-key", f"by_version in {path.name} has no option {key}.", did_you_mean(key, known))


def _check_range(path: Path, key: str, value: object) -> None:
    if not recipe_versions.is_range(value):
        raise _bad(path, f'{key} must be a range such as ">=1.2,<2" or "==1.2.*", and is {value}')


def _check_refusal(path: Path, rule: Args) -> None:
    if not rule.keys() & CONDITIONS:
        raise _bad(path, f"each rule of refuse needs one of {', '.join(CONDITIONS)}")
    for key in rule.keys() & RANGES:
        _check_range(path, key, rule[key])
    for pattern in filter(None, map(rule.get, ("matching", "target"))):
        try:
            re.compile(pattern)
        except re.error as error:
            raise _bad(path, f"{pattern} is not a regular expression: {error}") from None


def _check_placeholders(path: Path, recipe: Args, whole: Args) -> None:
    """Other text in braces may be a script's own, so only a near miss is a mistake."""
    text = str([recipe.get(key) for key in ("steps", "env", "cmake_args", "wheel", "programs", "checks")])
    for name, _unused, member in (
        each.partition(".") for each in re.findall(r"(?<!\$)\{([a-z_]+(?:\.[\w-]+)?)\}", text)
    ):
        known = placeholders.GROUPS if member else placeholders.NAMES
        close = difflib.get_close_matches(name, known, n=1, cutoff=0.85)
        if close and name not in known:
            raise _bad(path, f"there is no placeholder {{{name}}}. Did you mean {{{close[0]}}}? If not, rename it")
        what = {"depends": "dependency", "downloads": "download"}.get(name)
        variants = [whole, *whole.get("by_version", ())]
        if what and member and not any(member in (each.get(name) or ()) for each in variants):
            raise _bad(path, f"a placeholder names {member}, and the recipe has no {what} {member}")


def _spelt_out(step: Any) -> Any:
    """`- cmake` and `- cmake:` both mean `- cmake: {}`."""
    if isinstance(step, str):
        return {step: {}}
    if isinstance(step, Mapping):
        return {key: {} if value is None and key in _STEP_KINDS[:2] else value for key, value in step.items()}
    return step


def _bad(path: Path, why: str) -> StackError:
    return StackError("bad-recipe", f"In {path}, {why}.", "See docs/recipes.md.")
