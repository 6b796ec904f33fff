# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: components
short_description: List the components in the order in which they are installed
version_added: 0.2.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Each is the name of a role and of a tag, and is declared by the variable C(gpufleet_NAME).
"""

EXAMPLES = r"""
- name: Show the order
  ansible.builtin.debug:
    msg: "{{ query('gpufleet.stack.components') }}"
"""

RETURN = r"""
_raw:
  description: Their names.
  type: list
  elements: str
"""

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._components.registry import components


class LookupModule(LookupBase):
    def run(self, terms: list[object], variables: object = None, **kwargs: object) -> list[str]:
        return list(components())
