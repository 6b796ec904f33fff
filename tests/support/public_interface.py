"""The names that users write against. Running this file adds the new ones to the kept list, and takes none out."""

import dataclasses
import importlib
import inspect
import json
import re
import tempfile
from pathlib import Path

import click
import yaml

import gpufleet
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect import report
from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.catalog import Catalog
from ansible_collections.gpufleet.stack.plugins.plugin_utils._diagnosis.catalog import read_failures
from gpufleet import cli
from gpufleet._specs import documentation

REPOSITORY = Path(__file__).parents[2]
KEPT = REPOSITORY / "tests/fixtures/interface/released.yml"
REQUIRED = "required:"
_NOTICE = "# What users may have written against. Added to by tests/support/public_interface.py. Take nothing out.\n"
_PYTHON = {
    "gpufleet": gpufleet.__all__,
    "gpufleet.checks.stack": ["Component", "Stack"],
    **{f"gpufleet.reports.{name}": ["render"] for name in ("cyclonedx", "junit", "page", "spreadsheet")},
}


def kept():
    return {owner: set(names.split()) for owner, names in yaml.safe_load(KEPT.read_text()).items()}


def current():
    """Each owner, such as `module build_wheel`, with its names: `state`, `state=absent`, `required:name` and so on."""
    parts = (_collection(), _catalog(), _commands(), _python(), _documents(), _problems())
    return {owner: set(names) for part in parts for owner, names in part}


def _collection():
    for name, module in documentation.modules().items():
        yield f"module {name}", _options(module["options"])
        yield f"module {name} returns", _options(module["return"])
    for name, role in documentation.roles().items():
        yield f"role {name}", _options(role.get("options", {}))
    yield "variables", _options({**documentation.settings(), **documentation.declarations()})
    yield "playbooks", (path.stem for path in REPOSITORY.glob("playbooks/*.yml"))


def _options(specs, parent=""):
    for name, spec in specs.items():
        if name.startswith("_"):
            continue
        yield from (parent + each for each in (name, *spec.get("aliases", ())))
        yield from (f"{parent}{name}={choice}" for choice in spec.get("choices", ()))
        if spec.get("default") not in (None, []):
            yield f"default:{parent}{name}={json.dumps(spec['default'], separators=(',', ':'))}"
        if spec.get("required"):
            yield REQUIRED + parent + name
        inner = spec.get("suboptions") or spec.get("options") or spec.get("contains") or {}
        yield from _options(inner, f"{parent}{name}.")


def _catalog():
    catalog = Catalog()
    yield "presets", catalog.entries("preset")
    yield "recipes", catalog.entries("recipe")
    yield "known failures", read_failures(catalog.folders)


def _commands():
    context = click.Context(cli.group)
    for name in cli.group.list_commands(context):
        yield f"command {name}", _flags(cli.group.get_command(context, name).params)


def _flags(parameters):
    arguments = [each for each in parameters if isinstance(each, click.Argument)]
    for each in parameters:
        names = [f"argument{arguments.index(each)}"] if each in arguments else [*each.opts, *each.secondary_opts]
        yield from names
        yield from (f"{names[0]}={choice}" for choice in getattr(each.type, "choices", ()))
        if each.required:
            yield REQUIRED + names[0]


def _python():
    for module, names in _PYTHON.items():
        for name in names:
            value = getattr(importlib.import_module(module), name)
            yield f"python {module}.{name}()", _parameters(value)
            if inspect.isclass(value):
                members = [member for member in vars(value) if not member.startswith("_")]
                fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
                yield f"python {module}.{name}", [*members, *(field.name for field in fields)]
                for member in members:
                    if inspect.isroutine(getattr(value, member)):
                        yield f"python {module}.{name}.{member}()", _parameters(getattr(value, member))


def _parameters(function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    for position, each in enumerate(parameters):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield "*" if each.kind == each.VAR_POSITIONAL else "**"
            continue
        yield each.name
        if each.kind != each.KEYWORD_ONLY:
            yield f"{position}:{each.name}"
        if each.default is each.empty:
            yield REQUIRED + each.name


def _documents():
    host = gpufleet.HostResult(
        "gpu01",
        changes=[gpufleet.Change("cuda", "install", None, "12.6.3")],
        problems=[gpufleet.Problem("id", "message")],
        checks=[gpufleet.Check("cuda", "compile", "passed")],
        installed=[gpufleet.Installed("cuda", "12.6.3")],
    )
    yield "json of a fleet", _keys(gpufleet.Result({"NAME": host}).to_dict())
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.ptx").write_text(".version 8.5\n.target sm_80\n")
        yield "json of inspect", (key for key in _keys(report.inspect(folder)) if not re.search(r"_\d+$", key))


def _problems():
    files = [*REPOSITORY.glob("plugins/**/*.py"), *REPOSITORY.glob("src/**/*.py")]
    source = "".join(path.read_text(encoding="utf-8") for path in files)
    raised = re.findall(r'(?:StackError|Problem)\(\s*"([a-z][a-z-]+)"', source)
    # An id may have moved into a table or a condition, and still be in use.
    yield "problem ids", [*raised, *(name for name in kept().get("problem ids", ()) if f'"{name}"' in source)]


def _keys(value, parent=""):
    if isinstance(value, list):
        for item in value:
            yield from _keys(item, parent)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield parent + key
            yield from _keys(item, f"{parent}{key}.")


def broken(released, now):
    """What a user of `released` can no longer write, or now has to."""
    found = [f"{owner} is gone" for owner in released if owner not in now]
    for owner in released.keys() & now.keys():
        before, after = released[owner], now[owner]
        found += [f"{owner} has lost {name}" for name in before - after if not name.startswith(REQUIRED)]
        for name in (each.removeprefix(REQUIRED) for each in after - before if each.startswith(REQUIRED)):
            parent = name.rpartition(".")[0]
            if not parent or parent in before:
                found.append(f"{owner} now requires {name}")
    return sorted(found)


def _extend():
    released, now = kept(), current()
    if problems := broken(released, now):
        raise SystemExit("\n".join(problems))
    document = {owner: " ".join(sorted(names)) for owner, names in now.items()}
    KEPT.write_text(_NOTICE + yaml.safe_dump(document, width=110))


if __name__ == "__main__":
    _extend()
