#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: stack_sharing
short_description: Refuse a host whose prefix is also that of a different stack
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Hosts may share a prefix, as over NFS, if their declared stacks, processors and operating systems are the same.
  - It compares the host with those that M(gpufleet.stack.stack_plan) has seen in this run, so run it after that.
    Hosts of the inventory that changed the prefix in earlier runs count too. It does not call the host.
options:
  facts:
    description: The C(facts) that M(gpufleet.stack.stack_plan) returned.
    type: dict
    required: true
attributes:
  diff_mode:
    description: Changes nothing on the host.
    support: N/A
extends_documentation_fragment:
  - gpufleet.stack.options
"""

EXAMPLES = r"""
- name: Compare the host with its declared stack
  gpufleet.stack.stack_plan:
  register: plan

- name: Ensure that hosts which share a prefix declare one stack
  gpufleet.stack.stack_sharing:
    facts: "{{ plan.facts }}"
"""

RETURN = r"""
shared_with:
  description: The other hosts of this run that have the same prefix.
  returned: success
  type: list
  elements: str
"""
