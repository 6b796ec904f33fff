#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: stack_seal
short_description: Prepare a host to be saved as an image
version_added: 0.1.0
author: The gpufleet maintainers (!UNKNOWN)
description:
  - Clears gpufleet's downloads, builds and caches in O(work_dir), the user's pip cache and, as root, the caches and
    package lists of apt and dnf.
  - Removes the old toolkits that you name. If one of them must stay, nothing at all is removed.
  - The host is as converged afterwards as it was before.
options:
  toolkits:
    description:
      - Toolkits to remove, each a path, a name in the prefix such as V(tensorrt-10.1.0.27), or a quoted version,
        which means C(<prefix>/cuda-<version>). They need not have been installed by gpufleet.
      - One that is gone already is no error. One that the stack uses is refused.
      - The default is C(gpufleet_seal_toolkits).
    type: list
    elements: str
    default: []
attributes:
  diff_mode:
    description: Shows each thing that is removed, with its size.
    support: full
extends_documentation_fragment:
  - gpufleet.stack.options
  - gpufleet.stack.options.host
"""

EXAMPLES = r"""
- name: Ensure that the caches and the image's own toolkit are gone
  gpufleet.stack.stack_seal:
    toolkits: [/usr/local/cuda-12.4]
"""

RETURN = r"""
freed:
  description: The bytes freed, by cache or toolkit.
  returned: success
  type: dict
  sample: {"work_dir cache": 9126805504, "/usr/local/cuda-12.4": 4831838208}
freed_bytes:
  description: Their sum.
  returned: success
  type: int
changes:
  description: What was removed, each with C(component), C(action), C(from) (its size), C(to) and C(reason).
  returned: success
  type: list
  elements: dict
"""

from ..module_utils._operations.seal import operation
from ..module_utils._runtime.module import run_module


def main() -> None:
    run_module("stack_seal", operation.OPTIONS, operation.run)


if __name__ == "__main__":
    main()
