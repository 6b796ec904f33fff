"""The controller's half of module_utils/_tally.py."""

from __future__ import annotations

from .context import Context
from .steps import Step


def prepare(step: Step, receipt_id: str, context: Context) -> Step:
    """Tells the module which receipt it adds to. Where two steps name one package, that has the later one's wording."""
    if step.change:
        step.data.update(receipt=receipt_id, change=step.change.to_dict())
    for earlier in context.steps if step.change and step.wanted else ():
        if earlier.wanted and step.wanted and earlier.wanted.id == receipt_id:
            earlier.wanted.inputs.update(dict.fromkeys(earlier.wanted.inputs.keys() & step.wanted.inputs.keys()))
    return step
