"""The only importer of the collection. `_collection.pyi` lists the names, and each is imported on first use.

Importing them all would make every command wait for Ansible.
"""

from __future__ import annotations

import ast
import functools
import importlib
import importlib.util
from pathlib import Path
from types import ModuleType

_COLLECTION = "ansible_collections.gpufleet.stack"


def folder() -> Path:
    spec = importlib.util.find_spec(_COLLECTION)
    assert spec
    return Path(next(iter(spec.submodule_search_locations or ())))


def plugin(name: str) -> ModuleType:
    """`name` is as in `modules.build_wheel`."""
    return importlib.import_module(f"{_COLLECTION}.plugins.{name}")


@functools.cache
def _origins() -> dict[str, str]:
    stub = ast.parse(Path(__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
    imports = (node for node in stub.body if isinstance(node, ast.ImportFrom))
    return {alias.name: str(node.module) for node in imports for alias in node.names}


def __getattr__(name: str) -> object:
    if name.startswith("__") or name not in _origins():
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(__import__(_origins()[name], fromlist=[name]), name)
