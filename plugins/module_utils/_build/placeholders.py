"""`{name}` in a recipe's words and variables. Any other text in braces stays as it is."""

from __future__ import annotations

import re
from typing import Any, Iterable, Mapping, cast

NAMES = (
    *("source", "project", "build", "install", "output", "python", "python_version", "jobs", "version", "final_path"),
    *("toolkit", "cuda_major", "collectives_library", "gpu_targets", "cmake_archs", "torch_archs"),
    *("arch_numbers", "arch_commas", "arch_spaces", "arch_flags", "cmake_args", "ccache", "kept"),
)
GROUPS = ("depends", "downloads", "stack", "env")
_PLACEHOLDER = re.compile(rf"(?<!\$)\{{({'|'.join(NAMES)}|(?:{'|'.join(GROUPS)})\.[\w-]+)\}}")


def text(template: str, values: Mapping[str, object]) -> str | None:
    """None if a placeholder in it is empty."""
    found = {name: values.get(name) for name in _PLACEHOLDER.findall(template)}
    if not all(found.values()):
        return None
    return _PLACEHOLDER.sub(lambda match: _joined(found[match.group(1)]), template)


def words(templates: Iterable[Any], values: Mapping[str, object]) -> list[str]:
    """A word with an empty placeholder is dropped, and so is the whole of a nested list that has one."""
    result: list[str] = []
    for item in templates:
        if item == "{cmake_args}":
            result += cast("list[str]", values.get("cmake_args") or [])
            continue
        group = [text(str(word), values) for word in (item if isinstance(item, list) else [item])]
        if None not in group:
            result += map(str, group)
    return result


def variables(templates: Mapping[str, str], values: Mapping[str, object]) -> dict[str, str]:
    filled = {name: text(template, values) for name, template in templates.items()}
    return {name: value for name, value in filled.items() if value is not None}


def _joined(value: Any) -> str:
    """Quotes only where it must, since some tools split such a variable at spaces and read no quotes."""
    if not isinstance(value, list):
        return str(value)
    return " ".join(
        "'" + word.replace("'", "'\"'\"'") + "'" if re.search(r"[\s'\"\\]", word) else word for word in value
    )
