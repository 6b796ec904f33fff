"""What a recipe says of versions, and of what a project refuses."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.gpufleet.stack.plugins.plugin_utils._builds import recipe_versions
from support import planning
from support.recipe_plans import GIT, spec_of

RECIPE = {
    "git": GIT,
    "version": "1.4.0",
    "ref": "v{version}",
    "versions": ">=1.2,<1.6",
    "env": {"ALWAYS": "1", "NEW": "1"},
    "cmake_args": ["-DALWAYS"],
    "by_version": [
        {"versions": "<1.4", "env": {"NEW": None, "OLD": "1"}, "cmake_args": ["-DOLD"]},
        {"versions": "==1.2.*", "steps": [{"run": ["make"]}], "ref": "release-{version}"},
    ],
}


def with_cuda(version="12.6.3", **changes):
    return planning.facts(planning.receipt("cuda", version), **changes)


def test_steps_and_variables_differ_by_version(plan):
    new, old, oldest = (spec_of(plan(entry, p=RECIPE)) for entry in ({}, {"version": "1.3.1"}, {"version": "1.2.0"}))
    assert (new.env, new.cmake_args) == ({"ALWAYS": "1", "NEW": "1"}, ["-DALWAYS"])
    assert (old.env, old.cmake_args, old.steps) == ({"ALWAYS": "1", "OLD": "1"}, ["-DALWAYS", "-DOLD"], new.steps)
    assert (oldest.env, oldest.steps, oldest.source.ref) == (old.env, [{"run": ["make"]}], "release-1.2.0")


@pytest.mark.parametrize(
    "entry",
    [
        {"version": "v1.3"},
        {"version": "1.3.0rc1"},
        {"ref": "v1.3.2"},
        {"ref": "release/1.3.x"},
        {"ref": "a" * 40, "version": "1.3.0"},
        {"sdist": "p==1.3.0+vendor"},
        {"sdist": "https://files.invalid/9.9/p-1.3.0.tar.gz", "checksum": "sha256:" + "0" * 64},
    ],
    ids=str,
)
def test_a_version_is_found_where_people_write_it(plan, entry):
    made = plan(entry, p=RECIPE)
    assert ("OLD" in spec_of(made).env, made.warnings) == (True, [])


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"version": "1.6.0"}, "knows the versions >=1.2,<1.6, so it may not fit 1.6.0"),
        ({"ref": "v1.1"}, "may not fit 1.1"),
        ({"ref": "main"}, "does not tell its version, so its recipe is read as for 1.4.0"),
        ({"ref": "1" * 40}, "does not tell its version"),
    ],
)
def test_the_plan_warns_of_a_version_that_the_recipe_does_not_know(plan, entry, words):
    made = plan(entry, p=RECIPE)
    assert made.problems == []
    assert words in " ".join(made.warnings)


def test_a_range_or_a_refusal_rebuilds_nothing(plan):
    plain = {"git": GIT, "version": "1.0"}
    more = {**plain, "versions": "<2", "refuse": [{"gcc": ">=99", "message": "No."}]}
    assert plan({}, p=plain).steps[-1].wanted.inputs == plan({}, p=more).steps[-1].wanted.inputs


@given(st.lists(st.integers(0, 30), min_size=1, max_size=4), st.sampled_from(["", "rc1", ".dev3", "+dtk24", ".post1"]))
def test_each_version_is_on_one_side_of_a_bound(numbers, suffix):
    version = ".".join(map(str, numbers)) + suffix
    sides = [recipe_versions.holds(each, version) for each in ("<7.3", ">=7.3")]
    assert sides == [numbers < [7, 3], numbers >= [7, 3]]


@pytest.mark.parametrize(
    ("rule", "refused", "allowed", "message"),
    [
        ({"target": r"sm_7\d"}, {"gpu_targets": [70, 75, 80]}, {"gpu_targets": [80]}, "1.4.0 sm_70, sm_75"),
        (
            {"target": "sm_70", "matching": "FP8=ON"},
            {"gpu_targets": [70], "cmake_args": ["-DFP8=ON"]},
            {"gpu_targets": [70]},
            "1.4.0 sm_70",
        ),
        ({"target": "sm_80"}, {"gpu_targets": ["8.0+PTX"]}, {"gpu_targets": ["8.6+PTX"]}, "1.4.0 sm_80"),
        ({"gcc": ">=12"}, {}, {"env": {"CXX": "clang++"}}, "1.4.0"),
    ],
)
def test_a_rule_refuses_when_all_of_its_conditions_hold(plan, rule, refused, allowed, message):
    recipe = {**RECIPE, "refuse": [{**rule, "message": "{version} {target}"}]}
    problems = plan(refused, with_cuda(), p=recipe).problems
    assert [(each.id, each.message.strip()) for each in problems] == [("refused-by-recipe", message)]
    assert plan(allowed, with_cuda(), p=recipe).problems == []


@pytest.mark.parametrize(
    ("tool", "version", "holding", "other"),
    [
        ("gcc", "12.2.0", "==12.*", ">=13"),
        ("gcc", "12.2.0", "==12", ">12"),
        ("cuda", "12.6", ">=12.6", "<12"),
        ("python", "3.11", "<=3.11", ">3.11"),
    ],
)
def test_a_rule_sees_the_hosts_versions_and_may_only_warn(plan, tool, version, holding, other):
    def planned(versions, **more):
        rule = {tool: versions, "message": f"Not {{{tool}}}", **more}
        return plan({"gpu_targets": [80]}, with_cuda(), p={**RECIPE, "refuse": [rule]})

    assert planned(holding).problems[0].message.startswith(f"Not {version}")
    assert planned(other).problems == planned(holding, warn=True).problems == []
    assert f"Not {version}" in " ".join(planned(holding, warn=True).warnings)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"versions": "1.2"}, 'must be a range such as ">=1.2,<2"'),
        ({"versions": 1.2}, "must be a range"),
        ({"by_version": {"<2": {}}}, "must be a list"),
        ({"by_version": [{"versions": "<1", "envs": {}}]}, "Did you mean env?"),
        ({"by_version": [{"versions": "<1", "version": "2"}]}, "has no option version"),
        ({"refuse": [{"message": "No."}]}, "needs one of matching, source, target"),
        ({"refuse": [{"source": "tarball", "message": "No."}]}, "archive"),
        ({"refuse": [{"gcc": 15, "message": "No."}]}, "gcc must be a range"),
        ({"refuse": [{"target": "sm_(", "message": "No."}]}, "not a regular expression"),
    ],
)
def test_a_mistake_in_them_is_named(plan, change, words):
    assert words in " ".join(map(str, plan({}, p=RECIPE | change).problems))
