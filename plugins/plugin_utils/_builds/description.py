"""Lays a module's options over a recipe and its dependencies, giving the Spec that a host builds from."""

from __future__ import annotations

import dataclasses
import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import StackError
from ...module_utils._base.files import read_text
from ...module_utils._base.names import normal_name
from ...module_utils._base.options import Args
from ...module_utils._base.redact import redact_text
from ...module_utils._build import sdists
from ...module_utils._build.spec import Source, Spec
from .._config.declaration import Declaration
from .._config.inputs import did_you_mean, read_options
from . import downloads, recipe_versions, refusals
from . import recipes as _recipes

_SOURCE_OPTIONS = ("git", "sdist", "path", "src")
_APPENDED = ("requirements", "requirement_files", "against", "cmake_args")
# An option or a recipe's key replaces the field of the same name, except for those that are worked out here.
_WORKED_OUT = (
    *("name", "kind", "source", "version", "patches", "env", "checks", "depends", "downloads", "gpu_targets"),
    *_APPENDED,
)
_REPLACED = [each.name for each in dataclasses.fields(Spec) if each.name not in _WORKED_OUT]
_ARCHIVE = re.compile(r"\.(tar|tgz|zip|tar\.\w+)$")
_PASTED_DASH = re.compile("[\u2010-\u2015\u2212]")


@dataclass
class Description:
    spec: Spec
    recipes: list[Args] = field(default_factory=list)
    """Its own and those of its dependencies, as they were read."""
    refusals: list[StackError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)
    """Warnings that a source does not tell its version."""


@dataclass
class _Layer:
    """What one party says of a build. Later layers win."""

    options: Args
    folder: Path | None = None
    """Of the recipe that says it, which its paths are relative to. None for the user."""


def describe(declaration: Declaration, args: Args, name: str, recipe: str | None) -> Description:
    """Reads recipes and patches on the controller, and nothing else."""
    options = _recipes.given(args)
    path = _recipes.find(declaration, recipe, name)
    has_source = any(map(options.get, _SOURCE_OPTIONS))
    if path and has_source and not recipe and _recipes.load(path).get("automatic") == "without-source":
        recipe = _recipes.NO_RECIPE
    by_name = {} if path or has_source or options.get("ref") else {"sdist": name}
    description = _describe(declaration, name, [_Layer({**options, **by_name, "recipe": recipe})], ())
    if by_name and not options.get("version") and options.get("state") != "absent":
        description.warnings.append(f"{name} has no recipe, source or version, so the index's newest sdist is built.")
    return description


def _describe(declaration: Declaration, name: str, layers: list[_Layer], dependents: Sequence[Path]) -> Description:
    naming = next((layer for layer in reversed(layers) if layer.options.get("recipe")), _Layer({}))
    path = _recipes.find(declaration, naming.options.get("recipe"), name, naming.folder)
    if path and path in dependents:
        raise StackError("bad-recipe", f"The recipe {path} depends on itself.", "Correct its depends.")
    named_version = recipe_versions.named_version([layer.options for layer in layers])
    recipe: Args = _recipes.load(path, named_version) if path else {"kind": "wheel"}
    layers = [_Layer(recipe, path.parent if path else None), *layers]
    version = _last(layers, "version") or ""
    spec = Spec(name, recipe["kind"], _source(declaration, name, layers, version), version)
    spec.version_is_asked = "version" in layers[-1].options and not spec.source.ref
    spec.known_version = named_version or version
    submodules, spec.source.lfs = recipe.get("submodules", True), recipe.get("lfs", True)
    spec.source.submodules = submodules is not False
    spec.source.submodule_rules = {} if isinstance(submodules, bool) else submodules
    for layer in layers:
        _lay_over(spec, layer, declaration)
    spec.downloads = downloads.merged(
        name,
        (
            downloads.Said(each.options.get("downloads", {}), functools.partial(_path, declaration, each))
            for each in layers
        ),
        lambda template: _filled(template, name, spec.known_version),
    )
    spec.against = sorted(set(map(normal_name, spec.against)))
    spec.steps = spec.steps or ([{"pep517": {}}] if spec.kind == "wheel" else [])
    description = Description(spec, [recipe], list(_refusals(spec)))
    _note_doubts(description, recipe, named_version)
    for dependency, its_layers in _dependencies(name, layers).items():
        inner = _describe(declaration, normal_name(dependency), its_layers, [*dependents, *filter(None, [path])])
        if inner.spec.kind == "wheel" and (inner.spec.source.ref_from or spec.kind != "wheel"):
            message = f"{dependency} is a wheel, so only a wheel can depend on it, and not with ref_from."
            raise StackError("bad-recipe", message, "Give it a ref or a version.")
        spec.depends[dependency] = inner.spec
        if inner.spec.kind == "source":  # It is compiled as part of this build, which thus makes its programs.
            spec.programs = [*spec.programs, *inner.spec.programs]
            if "commands" in inner.spec.checks:
                spec.checks["commands"] = [*spec.checks.get("commands", ()), *inner.spec.checks["commands"]]
        description.recipes += inner.recipes
        description.refusals += inner.refusals
        description.warnings += [*inner.warnings, *inner.guesses]
    return description


def _last(layers: Sequence[_Layer], key: str) -> Any:
    return next((layer.options[key] for layer in reversed(layers) if layer.options.get(key) not in (None, "")), None)


def _lay_over(spec: Spec, layer: _Layer, declaration: Declaration) -> None:
    options = layer.options
    for key in _APPENDED:
        getattr(spec, key).extend(options.get(key, ()))
    vars(spec).update({key: options[key] for key in _REPLACED if key in options})
    spec.env.update(options.get("env", {}))
    spec.checks.update(options.get("checks", {}))
    if options.get("command"):
        spec.steps, spec.wheel = [{"run": options["command"]}], ""
    for name in options.get("patches", ()):
        if options.get("remote_src") and not layer.folder:
            spec.patches.append({"name": name})
            continue
        path = _path(declaration, layer, name)
        text = read_text(path)
        if text is None:
            remedy = "Correct patches, or set remote_src: true if it is on the host."
            raise StackError("source-missing", f"The controller has no patch {path}.", remedy)
        spec.patches.append({"name": path.name, "text": text})


def _path(declaration: Declaration, layer: _Layer, name: str) -> Path:
    return layer.folder / Path(name).expanduser() if layer.folder else declaration.find_file(name)


def _source(declaration: Declaration, name: str, layers: list[_Layer], version: str) -> Source:
    """The last layer that names a source wins. A ref outlives a change of git address, which is often a mirror."""
    naming = [index for index, layer in enumerate(layers) if any(map(layer.options.get, _SOURCE_OPTIONS))]
    if not naming:
        raise StackError("bad-value", f"{name} has no source.", "Give one of git, sdist and path, or a recipe.")
    layer, later = layers[naming[-1]], layers[naming[-1] :]
    options = [option for option in _SOURCE_OPTIONS if layer.options.get(option)]
    if len(options) > 1:
        raise StackError("bad-value", f"{name} has both {' and '.join(options)}.", "Give one source.")
    option, on_host = options[0], bool(layer.options.get("remote_src"))
    location = _filled(layer.options[option], name, version)
    if option == "git":
        return _git_source(declaration, layer, location, _revision(name, layers, version))
    if _last([each for each in later if not each.folder], "ref"):
        raise StackError("bad-value", f"{name} has a ref, and its source is not git.", "Give git too, or drop ref.")
    # A recipe's checksum is that of its own version.
    vouching = [each for each in later if not each.folder or each.options.get("version", version) == version]
    pin = (_last(vouching, "checksum") or "").removeprefix("sha256:") or None
    if option == "sdist" and "/" not in location and not _ARCHIVE.search(location):
        return Source("sdist", _requirement(location, version), pin=pin)
    location = location.removeprefix("file://")
    if "://" in location:
        return Source("archive", location, pin=pin)
    if on_host:
        return Source("archive" if pin else "folder", location, on_host=True, pin=pin)
    path = _path(declaration, layer, location)
    return Source("archive", str(path), pin=pin) if path.is_file() else Source("folder", str(path))


def _git_source(declaration: Declaration, layer: _Layer, location: str, revision: Args) -> Source:
    location = location.removeprefix("git+").removeprefix("file://")
    if location.startswith("-") or str(revision.get("ref")).startswith("-"):
        raise StackError("bad-value", "Neither a git address nor a ref can start with a hyphen.", "Correct it.")
    if re.match(r"[^/]+:", location):
        return Source("git", location, **revision)
    if layer.options.get("remote_src"):
        return Source("git", location, on_host=True, **revision)
    return Source("git", str(_path(declaration, layer, location)), **revision)


def _revision(name: str, layers: list[_Layer], version: str) -> Args:
    for layer in reversed(layers):
        if layer.options.get("ref"):
            return {"ref": _filled(layer.options["ref"], name, version)}
        if layer.options.get("ref_from"):
            return {"ref_from": layer.options["ref_from"]}
    return {}


def _filled(template: str, name: str, version: str) -> str:
    if "{version}" in template and not version:
        raise StackError("bad-value", f"{name} needs a version.", 'Give one, such as version: "1.2.0".')
    return template.replace("{version}", version).replace("{series}", ".".join(version.split(".")[:2]))


def _requirement(text: str, version: str) -> str:
    match = sdists.REQUIREMENT.fullmatch(text)
    if not match:
        remedy = "Write NAME==VERSION, or give the address or path of an archive."
        raise StackError("bad-value", f"{redact_text(text)!r} does not name one source distribution.", remedy)
    version = match.group(2) or version
    return f"{normal_name(match.group(1))}=={version}" if version else normal_name(match.group(1))


def _dependencies(name: str, layers: list[_Layer]) -> dict[str, list[_Layer]]:
    """Whoever says something of a dependency that is off by default turns it on."""
    found: dict[str, list[_Layer]] = {}
    for layer in layers:
        for dependency, value in layer.options.get("depends", {}).items():
            value = {"enabled": value} if isinstance(value, bool) else value
            if not (isinstance(value, Mapping) and re.fullmatch(r"\w[\w-]*", str(dependency))):
                raise StackError("bad-value", f"depends of {name} must map names to options.", "See docs/recipes.md.")
            if not layer.folder and dependency not in found and not value.keys() & {"recipe", *_SOURCE_OPTIONS}:
                raise StackError(
                    "unknown-key", f"{name} has no dependency {dependency}.", did_you_mean(dependency, found)
                )
            options = _recipes.given(read_options(_recipes.DEPENDENCY, value, f"{name}.depends.{dependency}"))
            found.setdefault(dependency, []).append(_Layer(options, layer.folder))
    return {dependency: each for dependency, each in found.items() if each[-1].options.get("enabled", True)}


def _note_doubts(description: Description, recipe: Args, named_version: str | None) -> None:
    spec = description.spec
    version, known = spec.known_version, recipe.get("versions")
    if not (named_version or spec.source.ref_from) and recipe.get("differs_by_version"):
        if named_version == "" or not version:
            taken = f"is read as for {version}" if version else "does nothing that depends on the version"
            guess = f"The source of {spec.name} does not tell its version, so its recipe {taken}. Give version."
            description.guesses.append(guess)
    elif known and version and named_version != "" and not recipe_versions.holds(known, version):
        description.warnings.append(
            f"The recipe of {spec.name} knows the versions {known}, so it may not fit {version}."
        )


def _refusals(spec: Spec) -> Iterator[StackError]:
    yield from refusals.of_declaration(spec)
    commands = (str(word) for step in spec.steps for word in step.get("run", ()))
    for word in filter(_PASTED_DASH.match, (*spec.cmake_args, *commands)):
        message = f"{word} starts with a typographic dash, as pasted from a web page."
        yield StackError("unicode-dash-in-flag", message, "Type ordinary hyphens in its place.")
    if (spec.jobs is not None and spec.jobs < 1) or spec.memory_per_job_gib <= 0:
        yield StackError("bad-value", f"jobs and memory_per_job_gib of {spec.name} must be above 0.", "Correct it.")
    if not re.fullmatch(r"([a-z0-9]+(\.[a-z0-9]+)*)?", spec.label):
        message = f"{spec.label!r} cannot be a local version label."
        yield StackError("bad-value", message, "Use lower-case letters, digits and dots, as in cu126 or ppu1.4.2.")
