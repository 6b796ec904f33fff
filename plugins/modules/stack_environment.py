#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: stack_environment
short_description: Keep a stack's env.sh, modulefiles and system entries current
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Generates C(env.sh) and the modulefiles from the receipts, and tidies up after a run that was killed.
  - Every module that installs does that too. This one also activates the stack at login.
options:
  system_wide:
    description: As for M(gpufleet.stack.cuda_runfile).
    type: bool
  login:
    description: Whether this user's shell start-up files have the one line that sources C(env.sh).
    type: bool
attributes:
  diff_mode:
    description: Names the files that change.
    support: full
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
"""

EXAMPLES = r"""
- name: Ensure that the stack is active at login
  gpufleet.stack.stack_environment:
    login: true
"""

RETURN = r"""
path:
  description: The script to source.
  returned: success
  type: str
  sample: /usr/local/gpufleet/env.sh
changes:
  description: What changed, each with C(component), C(action), C(from), C(to) and C(reason).
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._operations import environment
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("stack_environment", environment.OPTIONS, environment.run)


if __name__ == "__main__":
    main()
