"""NCCL from source, on a miniature. test_real_sources.py builds the real one."""

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.report import inspect
from support import nccl
from support.local import in_prefix
from support.stacks import actions, problem_ids


@pytest.fixture
def options(tmp_path):
    source, toolkit = nccl.write_miniature(tmp_path / "nccl"), nccl.write_toolkit(tmp_path / "cuda")
    return {"src": source, "cuda_home": toolkit, "gpu_targets": ["sm_80"]}


def test_it_is_declared_as_a_library_and_built_for_the_targets_alone(controller, local_host, prefix, options):
    variables = {"gpufleet_libraries": {"nccl": {"method": "build", **options}}}
    first, again = (controller.run_playbook({"host": local_host}, variables=variables) for _ in range(2))

    assert (first.rc, again.stats["host"].changed) == (0, 0), first.output
    assert inspect(in_prefix(prefix, 'realpath "$NCCL_HOME/lib/libnccl.so"'))["sass"] == ["sm_80"]
    assert not (prefix / "nccl/lib/pkgconfig").exists()


def test_what_would_be_ignored_or_is_another_version_is_refused(controller, local_host, options):
    changes = ({"cmake_args": ["-DA=1"]}, {"env": {"NVCC_GENCODE": "-arch=sm_90"}}, {"version": "2.22.1"}, {})
    *refused, built = controller.run_steps(local_host, *(("nccl_build", options | each) for each in changes))

    assert list(map(problem_ids, refused)) == [["refused-by-recipe"], ["refused-by-recipe"], ["wrong-version"]]
    assert (actions(built), built["built"]) == (["install"], True)
