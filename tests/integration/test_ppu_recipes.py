"""The PPU recipes, on stand-ins for their projects, with a stand-in SDK around the real nvcc."""

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.report import inspect
from support import mpi, platforms, ported
from support.roots import write_files
from support.servers import GitServer
from support.stacks import actions, in_stack, problem_ids
from support.vendor_index import PPU_LIBRARY, add_wheel

# Installs Debian's Open MPI where a build of it would.
OPEN_MPI = {
    "configure": '#!/bin/sh\necho "prefix = ${1#*=}" | cat - Makefile.in > Makefile\n',
    "Makefile.in": "all:\ninstall:\n\tmkdir -p $(DESTDIR)$(prefix)/bin $(DESTDIR)$(prefix)/lib\n"
    "\tcp -P /usr/lib/x86_64-linux-gnu/libmpi.so.40* $(DESTDIR)$(prefix)/lib\n"
    "\tln -s libmpi.so.40 $(DESTDIR)$(prefix)/lib/libmpi.so\n"
    "\tcp -rL /usr/lib/x86_64-linux-gnu/openmpi/include $(DESTDIR)$(prefix)\n"
    "\tfor name in mpicc mpiexec; do"
    " printf '#!/bin/sh\\nexec %s.openmpi \"$$@\"\\n' $$name > $$name; install $$name $(DESTDIR)$(prefix)/bin; done\n",
}


@pytest.fixture
def origins(tmp_path, file_server):
    with GitServer(tmp_path / "git") as git:
        yield ported.Origins(git, file_server)


@pytest.mark.slow
def test_the_lmdeploy_preset_builds_mpi_and_then_lmdeploy_against_the_vendors_torch(
    make_host, controller, tmp_path, file_server, origins
):
    host = platforms.ppu_host(make_host, packages=mpi.HOST_PACKAGES)
    write_files(tmp_path / "openmpi", OPEN_MPI)
    (tmp_path / "openmpi/configure").chmod(0o755)
    add_wheel(file_server, "torch", "2.5.1+ppu1.4.2", PPU_LIBRARY)
    add_wheel(file_server, "triton", "2.2.0+ppu1.4.2", PPU_LIBRARY)
    origins.add_lmdeploy()
    mpi.converge(
        controller,
        host,
        preset="lmdeploy-0.3-ppu",
        indexes={"extra": [file_server.url]},
        mirrors=origins.mirrors,
        mpi={"version": "4.1.4", "src": str(tmp_path / "openmpi")},
    )
    installed = in_stack(host, "pip list --format=freeze").split()
    assert {"lmdeploy==0.3.0+ppu1.4.2", "torch==2.5.1+ppu1.4.2", "triton==2.2.0+ppu1.4.2"} <= set(installed)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "recipe", "version", "proof"),
    [
        ("onnxruntime-gpu", "onnxruntime", "1.21.0", "its CUDA provider finds its libraries and symbols"),
        ("paddlepaddle-gpu", "paddle", "3.0.0", "import paddle"),
        ("bitsandbytes", "bitsandbytes", "0.48.1", "libbitsandbytes_cuda126.so loads"),
    ],
)
def test_a_recipe_builds_for_the_ppu_through_mirrors(make_host, controller, origins, name, recipe, version, proof):
    host = platforms.ppu_host(make_host, packages=["patch", "python3-dev"])
    getattr(origins, f"add_{recipe}")()
    options = {"name": name, "recipe": recipe, "version": version, "label": "auto", "mirrors": origins.mirrors}
    variables = {"gpufleet_ignore_problems": ["disk-full"]}

    result = controller.run_module(host.variables("user"), "build_wheel", options, variables=variables)

    assert "install" in actions(result)
    assert f"-{version}+ppu1.4.2-" in result["wheel"]
    assert inspect(str(host.path(result["wheel"])))["sass"] == ["sm_80"]
    assert proof in str(controller.run_module(host.variables("user"), "stack_verify", {})["checks"])


def test_a_build_that_fell_back_to_the_cpu_fails(make_host, controller, tmp_path):
    host = platforms.ppu_host(make_host)
    command = "python3 pack.py twice 1.0 twice dist"
    options = {"name": "twice", "path": ported.write_project(tmp_path / "twice"), "command": command}
    assert problem_ids(controller.run_module(host.variables(), "build_wheel", options)) == ["no-device-code"]
