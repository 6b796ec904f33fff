#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: stack_upgrade
short_description: Take one phase of a rolling upgrade
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - The playbook C(gpufleet.stack.upgrade) runs the phases in order. Each reads what the one before it registered.
options:
  phase:
    description: What to do.
    type: str
    required: true
    choices:
      enrol: Plan, and find the host's scheduler and the hosts that share its prefix.
      order: Choose the canary and the batches, once for all hosts.
      drain: Keep new work away, and wait until the host is idle.
      switch: Apply the stack, reboot if that is needed and allowed, and verify.
      roll_back: Undo the switch if this host, or one that shares its prefix, failed.
      resume: Hand the host back to its scheduler, or say there why it stays out.
      report: Fail the host if it was not upgraded.
  upgrade_canary:
    description: How many hosts go first. Any failure among them stops the rollout.
    type: int
    default: 1
  upgrade_batch:
    description: How many hosts are out of service at a time, as a number or a share.
    type: str
    default: 10%
  upgrade_max_failures:
    description: The rollout stops once more hosts than this have failed.
    type: int
    default: 0
  upgrade_drain_timeout:
    description: Seconds to wait for a host's work to end.
    type: int
    default: 86400
  upgrade_check:
    description: A command of the site's that must succeed on the host, in the stack's environment, before it resumes.
    type: list
    elements: str
  scheduler:
    description: Who drains the host. With any of them, it is also waited for until no process holds a GPU.
    type: str
    choices: [auto, slurm, kubernetes, none]
    default: auto
  scheduler_path:
    description: The folder of C(scontrol) and C(squeue) on the host, or of C(kubectl) on the controller.
    type: str
  node_name:
    description: The name by which the scheduler knows the host. The default is its host name.
    type: str
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
"""

EXAMPLES = r"""
- name: Find out whether the host could be upgraded, and what would change
  gpufleet.stack.stack_upgrade:
    phase: enrol
    scheduler: slurm
  check_mode: true
"""

RETURN = r"""
waves:
  description: The hosts that have work, in the order in which they go.
  returned: in the phase V(order)
  type: list
  elements: list
wave:
  description: The number of this host's wave, from 1. Null if it had no work.
  returned: in the phase V(report)
  type: int
changes:
  description: What changed or, from V(enrol) in check mode, what would.
  returned: in the phases that concern one host
  type: list
  elements: dict
progress:
  description: How far the host has come, and its failure if it had one.
  returned: in the phases that concern one host
  type: dict
"""

from ..module_utils._operations import upgrade
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("stack_upgrade", upgrade.OPTIONS, upgrade.run)


if __name__ == "__main__":
    main()
