"""Plans of one wheel, from recipes that a test writes or from the catalog's."""

from pathlib import Path

import yaml

from support import planning
from support.roots import write_files

GIT = "https://git.invalid/p"


def plan_wheel(folder: Path, entry: dict, facts: dict | None = None, **recipes):
    write_files(folder / "recipes", {f"{name}.yml": yaml.safe_dump(each) for name, each in recipes.items()})
    host = facts or planning.facts()
    host["interpreters"] = {"3": {"version": "3.11.2", "executable": "/usr/bin/python3", "ensurepip": True}}
    variables = {"catalog": [str(folder)], "store": str(folder / "store"), "wheels": [{"name": "p", **entry}]}
    return planning.plan(variables, host)


def spec_of(plan):
    assert plan.problems == []
    return plan.steps[-1].build
