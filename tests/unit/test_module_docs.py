"""Each module's documentation against the options that it really takes."""

import importlib
from pathlib import Path

import pytest
import yaml
from ansible.module_utils import basic

from ansible_collections.gpufleet.stack.plugins.module_utils._base.options import CALL

PACKAGE = "ansible_collections.gpufleet.stack.plugins"
MODULES = sorted(path.stem for path in (Path(__file__).parents[2] / "plugins/modules").glob("[!_]*.py"))


class Declared(Exception):
    pass


def documented_options(module):
    documentation = yaml.safe_load(module.DOCUMENTATION)
    options = {}
    for reference in documentation.get("extends_documentation_fragment", ()):
        file, _, part = reference.removeprefix("gpufleet.stack.").partition(".")
        fragments = importlib.import_module(f"{PACKAGE}.doc_fragments.{file}").ModuleDocFragment
        options |= yaml.safe_load(getattr(fragments, part.upper() or "DOCUMENTATION"))["options"]
    return options | documentation.get("options", {})


def real_options(name, module, monkeypatch):
    def declare(self, argument_spec, **_):
        raise Declared(argument_spec)

    action = importlib.import_module(f"{PACKAGE}.action.{name}")
    if name == "gpu_facts":  # It runs without AnsibleModule.
        return action.OPTIONS | CALL
    if not hasattr(module, "main"):
        return getattr(action, "OPTIONS", {})
    monkeypatch.setattr(basic.AnsibleModule, "__init__", declare)
    with pytest.raises(Declared) as declared:
        module.main()
    return declared.value.args[0] | getattr(action, "OPTIONS", {})


def shape(options):
    return {
        name: {
            "type": spec.get("type", "str"),
            "required": spec.get("required", False),
            "choices": list(spec.get("choices", ())),
            "aliases": list(spec.get("aliases", ())),
            "options": shape(spec.get("options") or spec.get("suboptions") or {}),
            **{key: spec.get(key) for key in ("default", "elements")},
        }
        for name, spec in options.items()
    }


@pytest.mark.parametrize("name", MODULES)
def test_the_documented_options_are_the_real_ones(name, monkeypatch):
    module = importlib.import_module(f"{PACKAGE}.modules.{name}")
    documented = documented_options(module)

    assert shape(documented) == shape(real_options(name, module, monkeypatch))
    examples = [task[key] for task in yaml.safe_load(module.EXAMPLES) for key in task if key.endswith(f".{name}")]
    known = {alias for option, spec in documented.items() for alias in (option, *spec.get("aliases", ()))}
    assert examples
    assert {option for example in examples for option in example or {}} <= known
