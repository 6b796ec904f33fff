"""The roles' files follow from the components."""

import runpy
from pathlib import Path

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.gpufleet.stack.plugins.plugin_utils._components.python import PythonEnv
from ansible_collections.gpufleet.stack.plugins.plugin_utils._components.registry import components
from ansible_collections.gpufleet.stack.plugins.plugin_utils._planning.resolver import Component
from gpufleet._specs import documentation, schema

REPOSITORY = Path(__file__).parents[2]
ROLES = REPOSITORY / "roles"


def generated():
    return runpy.run_path(str(REPOSITORY / "docs/generate_reference.py"))["role_files"]()


def test_the_roles_are_current():
    by_hand = {f"{name}/tasks/main.yml" for name in documentation.role_texts() if name not in components()}
    kept = {str(path.relative_to(ROLES)): path.read_text() for path in ROLES.rglob("*") if path.is_file()}
    files = generated()
    outdated = [path for path in {*kept, *files} - by_hand if kept.get(path) != files.get(path)]
    assert not outdated, "run: python docs/generate_reference.py, and delete what it no longer writes"


def test_a_new_component_gets_a_role_and_a_schema(monkeypatch):
    monkeypatch.setitem(components(), "extra", Component("extra", 99, [PythonEnv]))
    files = generated()

    assert yaml.safe_load(files["extra/tasks/main.yml"])[0]["gpufleet.stack.stack_apply"]["role"] == "extra"
    main = yaml.safe_load(files["extra/meta/argument_specs.yml"])["argument_specs"]["main"]
    assert "interpreter" in main["options"]["gpufleet_extra"]["options"]
    assert "`interpreter`" in files["extra/README.md"]
    assert "gpufleet_extra" in schema.build()["properties"]


@pytest.mark.parametrize("name", components())
@pytest.mark.parametrize("value", [None, "text", {}, {"state": "ABSENT", "typo": 1, "proxy": "url"}, ["a", {"b": 1}]])
def test_ansible_refuses_no_value_of_a_components_variable(name, value):
    validator = ArgumentSpecValidator(documentation.roles()[name]["options"])
    assert validator.validate({f"gpufleet_{name}": value}, validate_role_argument_spec=True).error_messages == []


def test_no_default_sets_what_a_preset_may_set():
    defaults = [yaml.safe_load(path.read_text()) or {} for path in ROLES.glob("*/defaults/main.yml")]
    assert [name for each in defaults for name in each] == ["gpufleet_verify_deep"]
