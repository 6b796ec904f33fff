"""The controller's half of module_utils/_install/package_lists.py."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...module_utils._install.package_lists import ListPayload
from .context import Context
from .steps import Step


def prepare(step: Step, receipt_id: str, context: Context) -> Step:
    """Tells the module which receipt it adds to. Where two steps name one package, that has the later one's wording."""
    if step.change:
        step.add_payload(ListPayload(receipt=receipt_id, change=step.change.to_dict()))
    for earlier in context.steps if step.change and step.wanted else ():
        if earlier.wanted and step.wanted and earlier.wanted.id == receipt_id:
            earlier.wanted.inputs.update(dict.fromkeys(earlier.wanted.inputs.keys() & step.wanted.inputs.keys()))
    return step


def loose_ends(step: Step) -> Iterator[str]:
    texts = step.wanted.inputs.values() if step.wanted else ()
    loose = [text for text in texts if text and ("=" not in text or re.search(r"[<>~*]", text))]
    if loose:
        yield f"the versions of {', '.join(loose)} are chosen when the plan is applied."
