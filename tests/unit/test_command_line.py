import json
import re
import runpy
import subprocess
import sys

import click
import jsonschema
import pytest
import yaml

from ansible_collections.gpufleet.stack.plugins.plugin_utils._components.registry import components
from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.catalog import Catalog
from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.declaration import Declaration
from ansible_collections.gpufleet.stack.plugins.plugin_utils._planning.planner import Planner
from gpufleet import Fleet, cli
from gpufleet._engine.settings import Settings
from gpufleet._specs import documentation, schema
from support.fleet_results import fleet_result
from support.playbooks import REPOSITORY

CONTEXT = click.Context(cli.group)
COMMANDS = cli.group.list_commands(CONTEXT)
PRESETS = Catalog().entries("preset")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as ended:
            cli.main(arguments)
        printed = capsys.readouterr()
        assert ended.value.code == status, printed
        return printed.out + printed.err

    return run


@pytest.fixture(scope="module")
def mistakes():
    document = schema.build()
    jsonschema.Draft7Validator.check_schema(document)
    return lambda instance: [error.json_path for error in jsonschema.Draft7Validator(document).iter_errors(instance)]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_json_a_query_and_examples_with_flags_that_exist(name, run):
    command = cli.group.get_command(CONTEXT, name)
    flags = {flag for parameter in command.params for flag in parameter.opts + parameter.secondary_opts}
    assert {"--json", "--query"} <= flags
    assert f"gpufleet {name}" in run(name, "--help").partition("Examples:")[2]
    assert set(re.findall(r"(?<= )--\w[\w-]*", "".join(re.findall(f"gpufleet {name}( .*)", command.epilog)))) <= flags


def test_help_imports_nothing_heavy():
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import gpufleet.__main__"
    imported = subprocess.check_output([sys.executable, "-c", code, "--help"], text=True).splitlines()[-1].split()
    assert "gpufleet.commands.apply" in imported
    assert not {"ansible", "ansible_runner", "jinja2", "jmespath", "pytest", "rich", "yaml"} & set(imported)


def test_bad_usage_is_one_json_document_with_status_2(run):
    refusal = json.loads(run("aply", "--json", status=2))
    assert (refusal["ok"], refusal["problems"][0]["message"]) == (
        False,
        "There is no command aply. Did you mean apply?",
    )
    assert json.loads(run("list", "--query", "length(`1`)", status=2))["ok"] is False


def test_a_tag_that_names_no_component_is_refused(run):
    assert "Did you mean cuda?" in run("rollback", "-i", "missing", "-t", "python,cdua", status=2)


def test_bad_extra_variables_are_not_blamed_on_the_inventory(run):
    assert "There is no file vars.yml" in run("plan", "-i", "missing", "-e", "@vars.yml", status=2)
    assert "neither JSON nor YAML" in run("plan", "-i", "missing", "-e", '{"a": 1', status=2)


def test_a_report_that_could_not_be_written_is_refused_before_any_host_is_asked(run):
    assert "not a folder that you can write to" in run("report", "-i", "missing", "-o", "no/such.html", status=2)
    assert "--format" in run("report", "-i", "missing", "-o", "fleet.pdf", status=2)


def test_reports_are_made_from_saved_results(run, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(fleet_result(5).to_dict()))
    assert run("report", "--from", "a.json", "--format", "CSV", "-o", "-", status=1).startswith("host,host_state,")
    twice = run("report", "--from", "a.json", "--from", "a.json", status=1)
    assert "gpu[001-005] is also in an earlier file" in twice
    (tmp_path / "b.json").write_text("[]")
    assert "b.json is not the result of a run" in run("report", "--from", "b.json", status=2)


def test_the_catalog_is_listed_with_a_users_own(run, tmp_path):
    (tmp_path / "presets").mkdir()
    (tmp_path / "presets/lab.yml").write_text("{description: Ours, variables: {}}")
    listed = json.loads(run("list", "--catalog", ".", "--json"))
    assert {"name": "lab", "description": "Ours"} in listed["presets"]
    assert listed["recipes"]
    assert listed["versions"]["cuda"].index("12.6.3") < listed["versions"]["cuda"].index("13.0.0")


@pytest.mark.parametrize("preset", [None, *PRESETS])
def test_init_writes_a_short_inventory_that_is_valid_with_its_comments_switched_on_too(run, tmp_path, mistakes, preset):
    run("init", "gpu[01:04],123", *(["--preset", f" {preset.upper()}"] if preset else []))
    text = (tmp_path / "inventory.yml").read_text()
    assert len(text.splitlines()) < 30
    for variant in (text, text.replace("# gpufleet_", "gpufleet_")):
        inventory = yaml.safe_load(variant)
        assert list(inventory["all"]["hosts"]) == ["gpu[01:04]", "123"]
        planner = Planner(
            Declaration({name: value for name, value in inventory["all"]["vars"].items() if "gpufleet" in name}),
            components(),
        )
        assert planner.requests()
        assert (planner.problems, mistakes(inventory)) == ([], [])


def test_init_loses_no_file_and_knows_near_misses(run, tmp_path):
    (tmp_path / "inventory.yml").write_text("mine")
    assert "--force" in run("init", status=2)
    assert "Did you mean rccl-rocm?" in run("init", "--preset", "rcl-rocm", "--force", status=2)
    assert (tmp_path / "inventory.yml").read_text() == "mine"


def test_the_users_ansible_configuration_wins_over_our_defaults(tmp_path, monkeypatch):
    (tmp_path / "ansible.cfg").write_text(
        "[defaults]\nforks=3\ncollections_path=/own\ncallback_plugins=/audit\n[ssh_connection]\npipelining=no\n"
    )
    monkeypatch.setenv("ANSIBLE_CONFIG", str(tmp_path / "ansible.cfg"))
    env = Settings().environment(local_connection=False)
    assert not {"ANSIBLE_FORKS", "ANSIBLE_PIPELINING"} & env.keys()
    assert env["ANSIBLE_COLLECTIONS_PATH"] == f"{REPOSITORY}/collections:/own"
    assert env["ANSIBLE_CALLBACK_PLUGINS"] == "/audit"


def test_no_log_still_holds_for_a_users_own_playbook(monkeypatch):
    monkeypatch.setenv("ANSIBLE_NO_LOG", "true")
    assert "ANSIBLE_NO_LOG" not in Settings().environment(local_connection=False, our_playbook=False)


def test_a_range_as_slurm_writes_it_is_not_taken_for_other_hosts(run, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    assert "Slurm's notation" in run("plan", "-i", "/dev/null", "-l", "gpu[01-02]", status=2)
    assert "gpu[01:16]" in run("init", "gpu[1-4,7]", status=2)


def test_a_token_is_in_no_refusal_and_no_saved_target(run):
    address = "https://me:hunter2-secret@127.0.0.1/channel"
    assert "hunter2" not in run("plan", address, "--json", status=2)
    fleet = Fleet(extra_vars={"gpufleet_python": {"channels": [address]}, "gpufleet_prefix": "/opt"})
    assert fleet._target({})["variables"] == {"gpufleet_prefix": "/opt"}  # A masked one would be used, and refused.


def test_the_schema_accepts_every_preset_and_inventory_that_is_shipped(mistakes):
    files = [*PRESETS.values(), *REPOSITORY.glob("inventories/**/*.yml")]
    documents = {path: yaml.safe_load(path.read_text()) for path in files}
    assert not {
        str(path): found for path, each in documents.items() if (found := mistakes(each.get("variables", each)))
    }


@pytest.mark.parametrize(
    ("variables", "where"),
    [
        ({"gpufleet_cuda": {"version": 12.10}}, "gpufleet_cuda.version"),
        ({"gpufleet_cuda": {"method": "rpm"}}, "gpufleet_cuda.method"),
        ({"gpufleet_cuda": {"verison": "12.6"}}, "gpufleet_cuda"),
        ({"gpufleet_libraries": {"cudnn": {"version": 9.5}}}, "gpufleet_libraries.cudnn.version"),
        ({"gpufleet_wheels": [{"name": "a", "gti": "b"}]}, "gpufleet_wheels[0]"),
        ({"gpufleet_cuda": {"method": "{{ how }}", "version": None}, "own": 1.5}, None),
    ],
)
def test_the_schema_marks_mistakes_in_an_inventory_and_in_a_file_of_variables(mistakes, variables, where):
    assert mistakes(variables) == ([f"$.{where}"] if where else [])
    inventory = {"all": {"children": {"gpu": {"hosts": {"one": variables}}}}}
    assert mistakes(inventory) == ([f"$.all.children.gpu.hosts.one.{where}"] if where else [])


def test_every_variable_is_described():
    variables = {**documentation.settings(), **documentation.declarations()}
    missing = [name for name, spec in variables.items() if not spec.get("description")]
    assert not missing, "describe them in plugins/doc_fragments/settings.py, or in the component's role text"


def test_the_reference_pages_are_current():
    pages = runpy.run_path(str(REPOSITORY / "docs/generate_reference.py"))["pages"]()
    outdated = [name for name, text in pages.items() if (REPOSITORY / "docs/reference" / name).read_text() != text]
    assert not outdated, "run: python docs/generate_reference.py"
