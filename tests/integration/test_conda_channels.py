"""The real micromamba, on channels of tiny packages."""

import json
import os

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._runtime.session import Session
from ansible_collections.gpufleet.stack.plugins.module_utils._tools import conda
from support.commands import program
from support.conda import write_channel
from support.servers import FileServer
from support.stacks import problem_ids
from support.vendor_index import add_wheel


@pytest.mark.conda
def test_a_series_means_its_newest_release_and_a_password_is_stored_nowhere(tmp_path):
    write_channel(tmp_path / "served/own", "mpi", ["4.1.0", "4.1.6", "4.10.0"])
    with FileServer(tmp_path / "served", auth=("robot", "channel-secret")) as server:
        channel = f"{server.url}/own".replace("://", "://robot:channel-secret@")
        params = {"prefix": str(tmp_path / "prefix"), "work_dir": str(tmp_path / "work"), "channels": [channel]}
        conda.create(Session("conda", params, {}), tmp_path / "prefix/conda", ["mpi=4.1=*h*_*"], [channel])
    assert (tmp_path / "prefix/conda/version").read_text() == "4.1.6"
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"channel-secret" in path.read_bytes()] == []


@pytest.mark.slow
def test_conda_and_pip_name_a_full_disk(make_host, controller, file_server, tmp_path):
    content = os.urandom(1 << 20) + bytes(8 << 20)
    write_channel(file_server.folder / "own", "large", ["1.0"], content)
    add_wheel(file_server, "large", "1.0", content)
    tool = {
        "releases": ["1.0"],
        "packaged": "1",
        "conda": "large",
        "pip": {"package": "large", "folder": "*", "into": "."},
    }
    (tmp_path / "tools.yml").write_text(json.dumps({"large": tool}))
    variables = {"gpufleet_catalog": [str(tmp_path)], "gpufleet_ignore_problems": ["disk-full"]}
    host = make_host(binds={program("micromamba"): "/usr/bin/micromamba"})
    for folder, size in (("/root/.cache", "512k"), ("/root/.cache", "4m"), ("/usr/local", "4m")):
        host.run(f"mkdir -p {folder} && mount -t tmpfs -o size={size},mode=755 none {folder}")
        for method in ("conda", "pip"):
            options = {
                "name": "large",
                "method": method,
                "channels": [f"{file_server.url}/own"],
                "indexes": file_server.url,
            }
            result = controller.run_module(host.variables(), "build_tool", options, False, variables)
            assert problem_ids(result) == ["disk-full"], (folder, size, method)
        host.run(f"umount {folder}")
