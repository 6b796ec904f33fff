"""The controller's half of the modules that return checks, for any action to call."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._base.errors import StackError
from .._planning.steps import Args
from .action import StackAction

_NO_KNOWN_CAUSE = "The log has the whole output. If gpufleet plan shows a change for this host, apply it."


def verify(action: StackAction, module: str, args: Args, **data: Any) -> dict[str, Any]:
    """The module's result. It is a failure, with a problem for each, if checks have failed."""
    result = action.host.work(module, args, {"title": "verify", "data": data})
    for notice in result.pop("notices", ()):
        action.warn(notice)
    errors = [_error(check) for check in result.get("checks", ()) if check["status"] == "failed"]
    errors += [StackError(**result.pop("error"))] if "error" in result else []
    excerpt = result.pop("excerpt")
    if errors:
        result.update(action.failure(errors, result.get("log"), excerpt))
        result["problems"] = [{**each, "remedy": each["remedy"] or _NO_KNOWN_CAUSE} for each in result["problems"]]
    return result


def _error(check: Mapping[str, str]) -> StackError:
    remedy = check.get("remedy", "")
    return StackError("verify-failed", f"{check['component']}: {check['detail'].removesuffix(remedy).strip()}", remedy)
