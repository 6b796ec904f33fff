#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: stack_build
short_description: Have the fleet's builders compile what a role will install
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - The two tasks of the role C(builders). Without O(order), it works out the keys of the role's builds, and returns
    orders for those that the controller's store lacks. With one, and delegated to its builder, it fills the store.
  - A builder declines an order if its architecture, C library, Python or toolkit would give another key.
options:
  role:
    description: The role whose builds these are, such as V(wheels).
    type: str
    required: true
  facts:
    description: The C(facts) that M(gpufleet.stack.stack_plan), or this module, returned in this run.
    type: dict
  order:
    description: One of RV(orders).
    type: dict
attributes:
  diff_mode:
    description: Shows what had to be installed before the keys could be worked out.
    support: full
extends_documentation_fragment:
  - gpufleet.stack.options
"""

EXAMPLES = r"""
- name: Order the wheels that the fleet has not built yet
  gpufleet.stack.stack_build:
    role: wheels
  register: wanted

- name: Ensure that a builder has built them
  gpufleet.stack.stack_build:
    role: wheels
    facts: "{{ wanted.facts }}"
    order: "{{ item }}"
  loop: "{{ wanted.orders }}"
  delegate_to: "{{ item.builder }}"
  delegate_facts: true
"""

RETURN = r"""
orders:
  description: For each missing build, one order for each builder, whose name is in C(builder).
  returned: without O(order)
  type: list
  elements: dict
facts:
  description: What the orders were planned from.
  returned: without O(order)
  type: dict
built:
  description: Whether this task had the builder fill the order.
  returned: with O(order)
  type: bool
key:
  description: The build's key.
  returned: with O(order)
  type: str
"""
