"""Finds the components. Each file here has a `COMPONENT`, and so has the file `resolver.py` of each package."""

from __future__ import annotations

import functools
import importlib
import os
import pkgutil

from .._planning.resolver import Component, Resolver


@functools.cache
def components() -> dict[str, Component]:
    """In the order in which they are installed."""
    entries = (each for each in pkgutil.iter_modules([os.path.dirname(__file__)]) if each.name != "registry")
    files = (f".{each.name}.resolver" if each.ispkg else f".{each.name}" for each in entries)
    found = (importlib.import_module(name, __package__).COMPONENT for name in files)
    return {component.name: component for component in sorted(found, key=lambda component: component.order)}


def resolver_of(module: str) -> Resolver:
    return next(kind() for each in components().values() for kind in each.resolvers if kind.module == module)
