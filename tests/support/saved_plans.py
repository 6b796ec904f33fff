"""The stack of the saved plans in tests/fixtures/plans. `$name` in them stands for a value of one run."""

import hashlib
import json
import os
import sys
from pathlib import Path

from ansible_collections.gpufleet.stack.plugins.module_utils._build.folders import Folder
from support import projects, tiny_nccl


def write_stack(folder: Path) -> dict[str, str]:
    """Writes `inventory.yml` and what it names. Returns those values."""
    variables = {
        "ansible_connection": "local",
        "ansible_python_interpreter": sys.executable,
        **{f"gpufleet_{name}": str(folder / name) for name in ("prefix", "work_dir", "store")},
        **tiny_nccl.declaration(folder, "2.23.4"),
        "gpufleet_wheels": [
            {
                "name": "tiny",
                "path": str(projects.write(folder / "source")),
                "python": str(projects.light_python(folder / "venv")),
            }
        ],
    }
    (folder / "inventory.yml").write_text(json.dumps({"all": {"hosts": {"host": variables}}}))
    archive = Path(variables["gpufleet_libraries"]["nccl"]["src"]).read_bytes()
    return {
        "folder": str(folder),
        "sha256": hashlib.sha256(archive).hexdigest(),
        "contents": Folder(folder / "source", []).digest(),
        "root": json.dumps(os.geteuid() == 0),
    }
