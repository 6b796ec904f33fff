"""What proves a wheel, as a recipe or the option `checks` says it."""

from __future__ import annotations

from typing import TypedDict

from .._base.options import Args


class Checks(TypedDict, total=False):
    imports: list[str]
    device_code: bool
    files: list[str]
    keep: list[str]
    commands: list[list[object]]
    gpu_commands: list[list[object]]
    tests: Args
