"""The roles and site.yml, as playbooks of a user's own call them."""

import json

import pytest
import yaml

from support import projects, tiny_nccl
from support.command_line import document
from support.stacks import problem_ids

OLD, NEW = "2.21.5", "2.23.4"
SHOW_FACT = {"name": "fact", "debug": {"msg": "{{ ansible_facts.gpu_stack }}"}}
SITE = {"import_playbook": "gpufleet.stack.site"}


def play(*tasks):
    return {"hosts": "all", "gather_facts": False, "tasks": list(tasks)}


def role(name, variables=None, **keywords):
    return {"import_role": {"name": f"gpufleet.stack.{name}"}, "vars": variables or {}, **keywords}


def facts(run):
    assert run.rc == 0
    return [task.result["msg"] for task in run.results() if task.task == "fact"]


def applied(run, host="host"):
    results = (task.result for task in run.results(host) if task.action.endswith("stack_apply"))
    return [change["component"] for result in results for change in result.get("changes", ())]


@pytest.fixture
def run_plays(controller, local_host, tmp_path):
    def run(*plays, args=(), variables=None, hosts=None, **options):
        playbook = tmp_path / "own.yml"
        playbook.write_text(yaml.safe_dump(json.loads(json.dumps(plays, default=str))))
        return controller.run_playbook(hosts or {"host": local_host}, playbook, args, variables, **options)

    return run


@pytest.fixture
def nccl(tmp_path):
    def declare(version, **more):
        return {
            "gpufleet_libraries": {
                "nccl": tiny_nccl.declaration(tmp_path, version)["gpufleet_libraries"]["nccl"] | more
            }
        }

    return declare


def test_site_runs_only_the_roles_with_work_and_tells_where_everything_is(run_plays, nccl, prefix, tmp_path):
    source = projects.write(tmp_path / "source")
    stack = {"gpufleet_python": {}, "gpufleet_wheels": [{"name": "tiny", "path": source}], **nccl(OLD)}

    first = run_plays(SITE, play(SHOW_FACT), variables=stack, args=["--skip-tags=verify"])
    [fact] = facts(first)
    assert not [task for task in first.results() if task.action.endswith("stack_verify")]
    assert (fact["env_script"], fact["python"]) == (f"{prefix}/gpufleet/env.sh", f"{prefix}/gpufleet/venv/bin/python")
    assert fact["components"].keys() == {"python", "nccl", "wheel:tiny"}
    assert fact["components"]["nccl"] == {"version": OLD, "path": f"{prefix}/nccl-{OLD}"}

    converged = run_plays(SITE, play(SHOW_FACT), variables=stack, count_modules=True)
    assert (facts(converged), converged.module_calls()) == ([fact], ["gpu_facts"])
    assert converged.stats["host"].skipped == 0

    changed = run_plays(SITE, play(SHOW_FACT), variables=stack | nccl(NEW))
    assert applied(changed) == ["nccl", "wheel:tiny"]  # The wheel may link against it.
    assert [task.task for task in changed.results() if task.status == "skipped"] == [
        "Leave out the hosts that have no work",
        *["Leave the compiling to the builders"] * 2,
    ]
    newer = {"version": NEW, "path": f"{prefix}/nccl-{NEW}"}
    assert facts(changed) == [{**fact, "components": {**fact["components"], "nccl": newer}}]


def test_a_role_alone_tells_what_is_active(run_plays, nccl, prefix):
    steps = [
        role("libraries", nccl(OLD), check_mode=True),
        role("libraries", nccl(OLD)),
        role("libraries", nccl(OLD)),
        role("libraries", nccl(NEW, activate=False)),
        role("libraries", nccl(NEW, state="absent")),
        role("libraries", nccl(OLD, state="absent"), check_mode=True),
        role("verify"),
        role("libraries", nccl(OLD, state="absent")),
    ]
    run = run_plays(play(*(task for step in steps for task in (step, SHOW_FACT))))

    old = {"nccl": {"version": OLD, "path": f"{prefix}/nccl-{OLD}"}}
    assert [fact["components"] for fact in facts(run)] == [old, old, old, old, old, {}, old, {}]


def test_the_stacks_python_is_foreseen_and_forgotten(run_plays, prefix):
    present, absent = {"gpufleet_python": {}}, {"gpufleet_python": {"state": "absent"}}
    steps = [role("python", present, check_mode=True), role("python", present), role("python", absent)]
    foreseen, made, removed = facts(run_plays(play(*(task for step in steps for task in (step, SHOW_FACT)))))

    assert (foreseen, made["python"]) == (made, f"{prefix}/gpufleet/venv/bin/python")
    assert (removed["python"], removed["components"]) == (None, {})


@pytest.mark.parametrize("strategy", ["linear", "free"])
def test_hosts_with_different_work_each_keep_the_order(run_plays, controller, local_host, nccl, tmp_path, strategy):
    controller.environment["ANSIBLE_STRATEGY"] = strategy
    stacks = {"a": nccl(OLD), "b": {"gpufleet_python": {}, **nccl(OLD)}, "c": {"gpufleet_python": {}}, "d": {}}
    hosts = {name: local_host | {"gpufleet_prefix": tmp_path / name} | stack for name, stack in stacks.items()}

    run = run_plays(SITE, hosts=hosts, args=["--check", "--forks=1"])

    assert [applied(run, name) for name in hosts] == [["nccl"], ["python", "nccl"], ["python"], []]


@pytest.mark.parametrize(
    ("flag", "components"),
    [("--tags=libraries", ["nccl"]), ("--skip-tags=libraries", ["python"]), ("--tags=gpu", ["python", "nccl"])],
)
def test_tags_choose_the_components(run_plays, nccl, flag, components):
    run = run_plays(SITE | {"tags": ["gpu"]}, args=["--check", flag], variables={"gpufleet_python": {}, **nccl(OLD)})
    assert (run.rc, applied(run)) == (0, components)


def test_the_components_are_listed_as_tags(run_plays):
    listed = run_plays(SITE, args=["--list-tags"]).output
    assert all(tag in listed for tag in ("cuda", "wheels", "verify"))


def test_verify_passes_in_check_mode_on_a_fresh_host_and_fails_otherwise(
    run_plays, controller, local_host, nccl, prefix
):
    stack = {"gpufleet_python": {}, "gpufleet_login": True, **nccl(OLD)}
    run = run_plays(play(role("verify"), role("libraries", stack), role("verify", stack)), args=["--check"])

    assert (run.rc, prefix.exists(), local_host["gpufleet_work_dir"].exists()) == (0, False, False)
    first = next(task for task in run.results() if task.action.endswith("stack_verify"))
    assert first.result["ansible_facts"]["gpu_stack"]["components"] == {}
    bare, declared = (task.result["checks"] for task in run.results() if task.action.endswith("stack_verify"))
    assert ("installed", "skipped") in [(check["name"], check["status"]) for check in bare]
    statuses = {check["component"]: check["status"] for check in declared if check["name"] == "declared"}
    assert statuses == {"python": "skipped", "nccl": "skipped"}

    inventory = controller.inventory({"host": local_host}, nccl(OLD))
    assert problem_ids(document(controller, "verify", "-i", inventory, status=1)["hosts"]["host"]) == ["verify-failed"]


def test_a_roles_specs_and_defaults_leave_reading_the_variables_to_gpufleet(run_plays, nccl, tmp_path):
    preset = tmp_path / "catalog/presets/ours.yml"
    preset.parent.mkdir(parents=True)
    preset.write_text(json.dumps({"description": "Ours.", "variables": nccl(OLD)}, default=str))
    ours = {"gpufleet_catalog": [tmp_path / "catalog"], "gpufleet_preset": "ours"}
    address = "https://user:hunter2secret@127.0.0.1:9/simple"
    cases = [
        ("libraries", ours),
        ("libraries", ours | {"gpufleet_libraries": {"NCCL": None, "nccl": {"state": "Present", "proxy": address}}}),
        ("libraries", ours | {"gpufleet_libraries": None}),
        ("python", {"gpufleet_python": {"verison": "3", "indexes": address}}),
        ("python", {"gpufleet_python": address}),
        ("wheels", {"gpufleet_wheels": ["tiny", {"name": "tiny", "git": address}]}),
    ]
    run = run_plays(play(*(role(*case, ignore_errors=True) for case in cases)), args=["--check", "-v"])

    assert {task.status for task in run.results() if task.action.endswith("validate_argument_spec")} == {"ok"}
    results = [task.result for task in run.results() if task.action.endswith("stack_apply")]
    assert [result["changed"] for result in results[:3]] == [True, True, False]
    for result, words in zip(results[3:], ("Did you mean version?", "must be a mapping", "tiny twice"), strict=True):
        assert words in result["msg"]
    assert "hunter2secret" not in run.output
