"""One host's `gpufleet_*` variables, laid over their preset: settings, and the components that are declared."""

from __future__ import annotations

import difflib
import functools
import importlib
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import StackError
from ...module_utils._base.fleet_options import GPU_CHECKS, UPGRADE
from ...module_utils._base.options import HOST, NETWORK, Options
from .._planning.steps import Args, Component, Request
from . import presets
from .catalog import Catalog
from .inputs import Problems, read_options

SETTINGS: Options = {
    **HOST,
    **NETWORK,
    **GPU_CHECKS,
    **UPGRADE,
    "preset": {"type": "str"},
    "catalog": {"type": "list", "elements": "str"},
    "system_wide": {"type": "bool"},
    "login": {"type": "bool"},
    "activate": {"type": "bool"},
    "when_busy": {"type": "str", "choices": ["stage", "switch"]},
    "reboot": {"type": "bool"},
    "accept_eula": {"type": "bool"},
    "launcher": {"type": "list", "elements": "str"},
    "store": {"type": "str", "default": "~/.cache/gpufleet"},
    "store_url": {"type": "str"},
    "bundle": {"type": "str"},
    "download": {"type": "str", "choices": ["auto", "controller", "host"], "default": "auto"},
    "ca_file": {"type": "str"},
    "verify_deep": {"type": "bool"},
    "seal_toolkits": {"type": "list", "elements": "str"},
    "ignore_problems": {"type": "list", "elements": "str", "default": []},
}
# One probe reads one prefix, in one environment.
_STACK_WIDE = ("prefix", "system_wide")


def _component_names() -> list[str]:
    return "driver packages tools rocm cuda python platform libraries tensorrt rccl mpi pip wheels".split()  # noqa: SIM905


@functools.cache
def components() -> dict[str, Component]:
    """Each file in components/ adds one of its own name, in its `COMPONENT`."""
    files = (name.replace("driver", "driver.resolver") for name in _component_names())
    found = (importlib.import_module(f".._components.{name}", __package__).COMPONENT for name in files)
    return {component.name: component for component in sorted(found, key=lambda component: component.order)}


class Declaration:
    def __init__(self, variables: Mapping[str, Any], find_file: Callable[[str], Path] | None = None) -> None:
        """`find_file` turns a relative path on the controller into an absolute one. Raises Problems."""
        self.find_file = find_file or (lambda path: Path(os.path.abspath(os.path.expanduser(path))))
        self.has_builders = False
        """Whether other hosts do the compiling, so that this one needs no compiler."""
        self.bundled = ""
        """In a run from a bundle, the addresses and packages that it holds."""
        self.warnings: list[str] = []
        self.problems: list[StackError] = []
        early = self._settings({name: variables.get(name) for name in ("gpufleet_catalog", "gpufleet_preset")})
        self.catalog = Catalog(self._catalog_folders(early["catalog"] or []))
        try:
            self.preset = presets.load(self.catalog, early["preset"]) if early["preset"] else {"variables": {}}
        except StackError as error:
            raise Problems([error]) from None
        self.variables = presets.apply(self.preset["variables"], variables)
        self.settings = self._settings(self.variables)
        if self.settings["bundle"]:
            self.settings["download"] = "controller"
        self._check_names()

    def value(self, component: str) -> Any:
        return self.variables.get(f"gpufleet_{component}")

    def requests(self, roles: Collection[str] | None = None) -> list[Request]:
        """The declared stack in order, or only these roles of it. What cannot be read is added to `problems`."""
        requests: list[Request] = []
        for component in components().values():
            value = self.value(component.name)
            if value is None or (roles is not None and component.name not in roles):
                continue
            for request in self._collecting(self._requests_of, component, value):
                request.role = component.name
                self._collecting(self.add, requests, request)
        return requests

    def add(self, requests: list[Request], request: Request) -> list[Request]:
        """Reads a request's options, with the settings as their defaults, and appends it after its prerequisites."""
        options = request.resolver.options
        defaults = {name: value for name, value in self.settings.items() if name in options and value is not None}
        given = {name: value for name, value in request.args.items() if value is not None}
        request.args = read_options(options, {**defaults, **given}, request.where)
        for needed in request.resolver.prerequisites(request.args, self):
            if needed.resolver.repeats or not any(each.resolver.module == needed.resolver.module for each in requests):
                shared = {*HOST, *NETWORK, *_STACK_WIDE} & options.keys()
                needed.args = {**{name: request.args[name] for name in shared}, **needed.args}
                needed.role = request.role
                self.add(requests, needed)
        requests.append(request)
        return requests

    def _requests_of(self, component: Component, value: Any) -> list[Request]:
        variable = f"gpufleet_{component.name}"
        if not isinstance(value, component.kind):
            shape = "a mapping of options" if component.kind is dict else "a list"
            remedy = "See docs/variables.md. With -e, pass it as JSON: -e '{\"" + variable + "\": ...}'."
            raise StackError("bad-value", f"{variable} must be {shape}.", remedy)
        requests = list(component.requests(value))
        for request in requests:
            for name in filter(request.args.get, _STACK_WIDE):
                message = f"{request.where} sets {name}, which holds for a whole stack."
                raise StackError("bad-value", message, f"Set gpufleet_{name} instead.")
        return requests

    def _collecting(self, action: Callable[..., list[Request]], *args: Any) -> list[Request]:
        try:
            return action(*args)
        except StackError as error:
            self.problems.append(error)
        except Problems as problems:
            self.problems += problems.errors
        return []

    def _settings(self, variables: Mapping[str, Any]) -> Args:
        return read_options(SETTINGS, {name: variables.get(f"gpufleet_{name}") for name in SETTINGS}, "gpufleet")

    def _catalog_folders(self, names: Iterable[str]) -> list[Path]:
        folders = [self.find_file(name) for name in names]
        missing = [folder for folder in folders if not folder.is_dir()]
        if missing:
            remedy = "Correct gpufleet_catalog."
            raise Problems(StackError("bad-catalog", f"There is no folder {folder}.", remedy) for folder in missing)
        return folders

    def _check_names(self) -> None:
        """A near miss is a problem. Any other unknown name may be the user's own, so it only gets a warning."""
        known = [*SETTINGS, *_component_names()]
        for variable in self.variables:
            name = variable[len("gpufleet_") :]
            if not (variable.startswith("gpufleet_") and name in known):
                close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.75)
                if close:
                    message = f"There is no variable {variable}."
                    self.problems.append(StackError("unknown-key", message, f"Did you mean gpufleet_{close[0]}?"))
                else:
                    self.warnings.append(
                        f"gpufleet does not know the variable {variable}, and ignores it.{_nested(name)}"
                    )


def _nested(name: str) -> str:
    """Other collections have a variable for each option, such as `cuda_version`."""
    component, _, option = name.lower().partition("_")
    if option and component in components() and components()[component].kind is dict:
        return f" Options go inside their component, as in gpufleet_{component}: {{{option}: ...}}."
    return ""
