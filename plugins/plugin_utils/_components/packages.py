"""`gpufleet_packages`, and the module `system_packages`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

from ...module_utils._base.errors import StackError
from ...module_utils._base.options import Args
from ...module_utils._components.packages import install
from ...module_utils._facts import package_query
from ...module_utils._facts.package_query import Inventory, Package
from ...module_utils._install.package_lists import ListDetails, ListedPackage
from ...module_utils._state.wanted import Change, Wanted
from .._planning import package_lists, system_packages
from .._planning.context import Context
from .._planning.questions import Questions
from .._planning.resolver import Component, Request, Resolver
from .._planning.steps import Downloads, Step

_MANAGERS = ("apt", "dnf")


class SystemPackages(Resolver):
    module = "system_packages"
    options = install.OPTIONS
    repeats = True

    def add_questions(self, args: Args, questions: Questions) -> None:
        try:
            system_packages.add_questions(questions, _names(args))
        except StackError:
            return  # `resolve` reports it, with the host's other problems.

    def resolve(self, args: Args, context: Context) -> Step:
        packages = _read(args["packages"], context.facts["os"]["package_manager"] or "apt")
        inventory = system_packages.installed(context, _names(args), partly=args["state"] == "absent")
        step = (_install if args["state"] == "present" else _remove)(args, packages, inventory, context)
        step.predicted = {"path": None, "version": None}
        return package_lists.prepare(step, "packages", context)

    def preflight(self, step: Step, context: Context) -> Iterator[StackError]:
        yield from system_packages.can_bring(step, context)
        inventory = system_packages.installed(context, _names(step.args))
        names = (Package.parse(text).name for text in step.downloads.system_packages)
        present = (inventory[name] for name in names if name in inventory)
        held = [f"{each.name}={each.version}" for each in present if each.held]
        if held and not step.args["force"]:
            message = f"These packages are held at other versions: {', '.join(held)}."
            yield StackError("package-held", message, "Declare the held versions, or set force: true.")

    def loose_ends(self, step: Step) -> Iterable[str]:
        return package_lists.loose_ends(step)


def _requests(packages: Sequence[str | Mapping[str, str]]) -> list[Request]:
    return [Request(SystemPackages(), {"packages": list(packages)}, "gpufleet_packages")] if packages else []


def _install(args: Args, packages: list[Package], inventory: Inventory, context: Context) -> Step:
    provides = {f"package:{package.name}" for package in packages}
    missing = [each for each in package_query.missing(packages, inventory) if not context.provides(f"package:{each}")]
    # The host's own database decides. The receipt only remembers which packages are ours to remove.
    inputs = {package.name: str(package) if package in missing else None for package in packages}
    wanted = Wanted("packages", "packages", None, inputs, in_store=False)
    downloads = Downloads(system_packages=list(map(str, missing)), declared_packages=list(map(str, packages)))
    step = Step(wanted, install.Payload(packages=downloads.declared_packages), downloads, provides=provides)
    outdated = [each.name for each in packages if _is_misrecorded(each.name, inventory, context)]
    if missing:
        present = [inventory[package.name] for package in missing if package.name in inventory]
        before = ", ".join(f"{each.name}={each.version}" for each in present) or None
        step.change = Change("packages", "install", before, ", ".join(downloads.system_packages))
    elif outdated:
        version = context.receipts("packages")[0]["version"]
        reason = f"the record of {', '.join(outdated)} is outdated"
        step.change = Change("packages", "repair", version, version, reason)
    elif not context.receipts("packages"):
        step.wanted, step.name = None, "packages"
    return step


def _recorded(context: Context) -> dict[str, ListedPackage]:
    return next((cast(ListDetails, each["details"])["packages"] for each in context.receipts("packages")), {})


def _is_misrecorded(name: str, inventory: Inventory, context: Context) -> bool:
    """Whether a run was cut short over this package, or someone has moved it from the recorded version."""
    receipt = next(iter(context.receipts("packages")), None)
    if not (receipt and name in inventory and name in _recorded(context)):
        return False
    return name not in receipt["inputs"] or not Package.parse(receipt["inputs"][name]).accepts(inventory[name].version)


def _remove(args: Args, packages: list[Package], inventory: Inventory, context: Context) -> Step:
    known = _recorded(context)
    names = [package.name for package in packages if package.name in inventory or package.name in known]
    present = [name for name in names if name in inventory]
    foreign = [name for name in present if not (name in known and known[name]["ours"])]
    if foreign and not args["force"]:
        message = f"gpufleet did not install {', '.join(foreign)}."
        raise StackError("not-ours", message, "Set force: true to remove it all the same.")
    for problem in context.need_root("Removing system packages", "leave them") if present else ():
        raise problem
    change = Change("packages", "remove", ", ".join(names), None) if names else None
    return Step(None, install.Payload(packages=names), name="packages", change=change)


def _names(args: Args) -> list[str]:
    return sorted({package.name for manager in _MANAGERS for package in _read(args["packages"], manager)})


def _read(entries: Iterable[Any], manager: str) -> list[Package]:
    """An entry is a package, or a mapping that gives apt's and dnf's names for one or several."""
    texts: list[Any] = []
    for entry in entries:
        own = entry.get(manager) or [] if isinstance(entry, Mapping) and set(entry) <= set(_MANAGERS) else entry
        texts += own if isinstance(own, list) else [own]
    for text in texts:
        if not isinstance(text, str):
            remedy = "Write NAME, NAME=VERSION, or {apt: NAME, dnf: NAME}."
            raise StackError("bad-value", f"{text!r} is not a system package.", remedy)
    packages = list(dict.fromkeys(map(Package.parse, texts)))
    pinned = {package.name: package for package in packages if package.version}
    for package in packages:
        if package.version and package != pinned[package.name]:
            raise StackError("bad-value", f"Both {package} and {pinned[package.name]} are declared.", "Keep one.")
    return [package for package in packages if package.version or package.name not in pinned]


_ROLE = r"""
short_description: Install the declared system packages
variable:
  - The system packages that the host should have, as M(gpufleet.stack.system_packages) takes them.
  - Each is V(NAME), V(NAME=VERSION), or a mapping with the keys C(apt) and C(dnf).
own_options_only: true
options:
  apt: {description: Its name for apt., type: list, elements: str}
  dnf: {description: Its name for dnf., type: list, elements: str}
example: |
  gpufleet_packages: [git, {apt: rapidjson-dev, dnf: rapidjson-devel}]
"""

COMPONENT = Component("packages", 20, [SystemPackages], list, _requests, role=_ROLE)
