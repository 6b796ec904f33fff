"""Steps that install into one environment are told of each other, so that none breaks what another needs."""

from __future__ import annotations

from ....module_utils._base.files import sha256_data
from ....module_utils._components.pip.install import Payload
from ....module_utils._facts.distributions import name_of
from ....module_utils._facts.interpreters import Python
from ....module_utils._install import consistency
from ..._packages import needs
from ..._packages.needs import Neighbour
from ..._planning.context import Context
from ..._planning.steps import Step

OF_STACK = "pip"
"""The receipt of the packages in the stack's Python."""


def receipt_id(python: Python | None, context: Context) -> str:
    """One receipt for each environment, by whichever name it is reached."""
    if not python or python["executable"] == context.stack_python():
        return OF_STACK
    return f"pip-{sha256_data(python['site_packages'])[:8]}"


def entries_of(receipt: str, context: Context) -> list[Step]:
    """The steps of `gpufleet_pip` so far that install into this environment."""
    return [step for step in context.steps if step.wanted and step.wanted.id == receipt and step.downloads.pip]


def introduce(step: Step, context: Context) -> None:
    assert step.wanted
    [need] = step.downloads.pip
    for earlier in entries_of(step.wanted.id, context):
        _tell(step, as_neighbour(earlier, is_later=False))
        _tell(
            earlier,
            as_neighbour(step, is_later=True)._replace(is_coming=bool(step.change and step.change.action == "install")),
        )
    others = (each for each in context.steps if each.component != "pip" and each.change)
    need.provided = [name.removeprefix("pip:") for each in others for name in each.provides if name.startswith("pip:")]


def as_neighbour(step: Step, is_later: bool) -> Neighbour:
    [need] = step.downloads.pip
    return Neighbour(
        need.requirements,
        need.dependencies,
        [*filter(None, [need.index_url]), *need.extra_index_url, *need.project_indexes],
        is_later,
    )


def _tell(step: Step, neighbour: Neighbour) -> None:
    payload = step.payload_as(Payload)
    step.downloads.pip[0].neighbours.append(neighbour)
    if neighbour.dependencies and not neighbour.is_coming:
        payload["neighbours"] += map(needs.bare, neighbour.requirements)
    payload["forced"] += [name_of(text) for text in neighbour.requirements if consistency.names_version(text)]
