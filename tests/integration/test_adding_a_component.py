"""The worked example of docs/adding-a-component.md, added to a copy of the project."""

import json
import os
import re
import shutil
import sys
import tarfile

from support.commands import execute
from support.local import in_prefix
from support.playbooks import REPOSITORY
from support.roots import write_files

PAGE = (REPOSITORY / "docs/adding-a-component.md").read_text()
PARTS = ("catalog", "collections", "docs", "meta", "playbooks", "plugins", "roles", "src")


def test_its_files_and_one_line_make_a_whole_component(tmp_path):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    for name in PARTS:
        shutil.copytree(REPOSITORY / name, clone / name, symlinks=True)
    shutil.copy(REPOSITORY / "galaxy.yml", clone)
    write_files(clone, dict(re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.DOTALL)))
    registry = clone / "plugins/module_utils/_components/registry.py"
    line = re.search(r"from \.nvtop import .*\n", PAGE)[0]
    registry.write_text(registry.read_text().replace("from .packages", f"{line}from .packages"))

    write_files(tmp_path / "nvtop", {"bin/nvtop": "#!/bin/sh\necho nvtop version 3.1.0\n", "share/man/nvtop.1": ""})
    (tmp_path / "nvtop/bin/nvtop").chmod(0o755)
    with tarfile.open(tmp_path / "nvtop.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "nvtop", "nvtop-3.1.0")
    env = {**os.environ, "PYTHONPATH": f"{clone}/src:{clone}/collections", "HOME": str(tmp_path)}
    execute(sys.executable, "docs/generate_reference.py", cwd=clone, env=env)

    def gpufleet(command, **options):
        nvtop = {"version": "3.1.0", "src": "nvtop.tar.gz", **options}
        host = {"ansible_connection": "local", "gpufleet_prefix": str(prefix), "gpufleet_nvtop": nvtop}
        host["ansible_python_interpreter"] = sys.executable
        (tmp_path / "trial.yml").write_text(json.dumps({"all": {"hosts": {"localhost": host}}}))
        output = execute(sys.executable, "-m", "gpufleet", command, "-i", "trial.yml", "--json", cwd=tmp_path, env=env)
        return json.loads(output)["hosts"]["localhost"]

    applied = gpufleet("apply")
    assert [(each["component"], each["action"]) for each in applied["changes"]] == [("nvtop", "install")]
    assert ("version", "passed") in [(each["name"], each["status"]) for each in applied["checks"]]
    assert in_prefix(prefix, "nvtop --version") == "nvtop version 3.1.0"

    assert [each["action"] for each in gpufleet("apply", manual=False)["changes"]] == ["reinstall"]
    assert not (prefix / "nvtop/share/man").exists()

    gpufleet("rollback")
    assert (gpufleet("plan")["changes"], (prefix / "nvtop/share/man").exists()) == ([], True)
