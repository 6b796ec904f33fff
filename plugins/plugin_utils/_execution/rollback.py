"""The controller's half of `stack_rollback`, for any action to call."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ...module_utils._base.errors import StackError
from ...module_utils._components.nvidia import bindings, libraries
from ...module_utils._operations.rollback.operation import OPTIONS
from .._config.catalog import Catalog
from . import results
from .action import StackAction


def roll_back(action: StackAction, **options: Any) -> dict[str, Any]:
    args = action.read(OPTIONS, options)
    args["components"] = args["components"] and with_parts(args["components"], action.declaration.catalog)
    result = action.host.work("stack_rollback", args, {"title": "rollback"})
    for notice in result.pop("notices", ()):
        action.warn(notice)
    if "error" in result:
        return action.failure([StackError(**result["error"])], result.get("log"), result["excerpt"])
    return {**result, "diff": results.diff(result["changes"])} if action._task.diff else result


def with_parts(names: Iterable[str], catalog: Catalog) -> list[str]:
    """A role's name, as in a tag, also stands for what that role installs under other names."""
    parts = {
        "libraries": libraries.NAMES,
        "mpi": ["wheel:mpi4py"],
        "tensorrt": [bindings.COMPONENT],
        "tools": list(catalog.document("tools")),
    }
    return [each for name in names for each in (name, *parts.get(name.strip().lower(), ()))]
