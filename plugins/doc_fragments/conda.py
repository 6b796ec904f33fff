"""Documentation of the options in module_utils/_tools/conda.py."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  channels:
    description: The conda channels to use, by name or address, where conda is used.
    type: list
    elements: str
    default: [conda-forge]
"""
