"""A version or name becomes part of paths and commands, so every module must refuse one that is more than a word."""

import importlib
from pathlib import Path

import pytest

from ansible_collections.gpufleet.stack.plugins import action
from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.inputs import Problems
from ansible_collections.gpufleet.stack.plugins.plugin_utils._planning.resolver import Request
from support.planning import facts, planner

HOSTILE = ("1/../../x", "1'; touch x; '", '1" x', "1$(touch x)", "1{{ 7 * 7 }}")
HARMLESS = {"name": "cudnn", "version": "9.5", "method": "pip"}


def options_to_try():
    for path in sorted(Path(next(iter(action.__path__))).glob("[!_]*.py")):
        resolver = getattr(importlib.import_module(f"{action.__name__}.{path.stem}").ActionModule, "resolver", None)
        for name in resolver.options if resolver else ():
            if name in ("name", "version") or name.endswith("_version"):
                yield pytest.param(resolver, name, id=f"{path.stem}.{name}")


@pytest.mark.parametrize(("resolver", "option"), list(options_to_try()))
def test_it_is_refused_and_quoted(resolver, option):
    required = {name: HARMLESS[name] for name, spec in resolver.options.items() if spec.get("required")}
    for text in HOSTILE:
        empty, args = planner({}), {**required, option: text}
        try:
            problems = empty.plan(empty.add([], Request(resolver, args, "it"))[-1:], facts()).problems
        except Problems as refused:
            problems = refused.errors
        assert any(text in each.message or repr(text) in each.message for each in problems), (text, problems)
