import functools

import pytest

from support.recipe_plans import plan_wheel


@pytest.fixture
def plan(tmp_path):
    return functools.partial(plan_wheel, tmp_path)
