"""What a resolver can know about a host's system packages, from the one probe."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence

from ...module_utils._base.errors import StackError
from ...module_utils._facts import package_query
from ...module_utils._facts.package_query import Inventory, Package
from ...module_utils._tools.packages.host import UNSUPPORTED
from .context import Context
from .questions import Questions
from .steps import Step


def add_questions(questions: Questions, patterns: Sequence[str]) -> None:
    """The package manager is not known yet, so give the names for both. `*` matches any text."""
    for manager in ("apt", "dnf") if patterns else ():
        questions.commands.update(_commands(manager, patterns))


def installed(context: Context, patterns: Sequence[str], partly: bool = False) -> Inventory:
    """The answer to `add_questions` with the same patterns."""
    manager = context.facts["os"]["package_manager"]
    names = _commands(manager, patterns) if manager and patterns else ()
    return package_query.parse((context.facts["commands"][name]["output"] for name in names), patterns, partly)


def can_install(context: Context, packages: Sequence[Package]) -> Iterator[StackError]:
    """Why these packages cannot be installed. Without root, the remedy is the administrator's command."""
    manager = context.facts["os"]["package_manager"]
    if packages and not manager:
        yield UNSUPPORTED
    elif packages and not context.facts["root"]:
        names = [str(package).replace("=", "-" if manager == "dnf" else "=") for package in packages]
        command = shlex.join(["sudo", "dnf" if manager == "dnf" else "apt-get", "install", "-y", *names])
        message = f"This host lacks {', '.join(map(str, packages))}, and installing system packages needs root."
        yield StackError("package-missing", message, f"Run with become (-b), or ask an administrator to run: {command}")


def bring(step: Step, context: Context, names: Sequence[str]) -> None:
    """Has the step's module install these packages first, with `install_needed`, unless an earlier step does."""
    needed = [name for name in names if not context.provides(f"package:{name}")]
    step.downloads.system_packages += needed
    step.provides.update(f"package:{name}" for name in needed)


def can_bring(step: Step, context: Context) -> Iterator[StackError]:
    return can_install(context, [Package.parse(name) for name in step.downloads.system_packages])


def _commands(manager: str, patterns: Sequence[str]) -> dict[str, list[str]]:
    numbered = enumerate(package_query.commands(manager, patterns))
    return {f"{manager} {number} {' '.join(patterns)}": argv for number, argv in numbered}
