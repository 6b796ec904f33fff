from pathlib import Path
from string import Template

import pytest

from support import projects, saved_plans
from support.command_line import document, moves

PLANS = sorted((Path(__file__).parents[1] / "fixtures/plans").glob("*.json.in"))


@pytest.mark.parametrize("saved", PLANS, ids=lambda path: path.name)
def test_a_plan_that_any_release_saved_is_applied(controller, tmp_path, saved):
    plan = tmp_path / "plan.json"
    plan.write_text(Template(saved.read_text()).substitute(saved_plans.write_stack(tmp_path)))

    applied = document(controller, "apply", "--plan", plan)

    assert moves(applied["hosts"]["host"]) == [
        ("nccl", "install", None, "2.23.4"),
        ("wheel:tiny", "install", None, "1.0"),
    ]
    assert projects.answer_of(tmp_path / "venv/bin/python") == 42
