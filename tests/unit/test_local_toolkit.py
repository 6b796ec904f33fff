"""Which toolkit `gpufleet build` takes, on a machine that has the real nvcc 12.6 behind a site's script."""

import os
from pathlib import Path

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._facts.platforms import discovery
from ansible_collections.gpufleet.stack.plugins.module_utils._facts.torch_builds import TorchBuild
from ansible_collections.gpufleet.stack.plugins.plugin_utils._config.catalog import Catalog
from gpufleet._porting.local_toolkit import Needs, choose
from support import cuda
from support.roots import write_files

pytestmark = pytest.mark.conda


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    write_files(tmp_path, {"bin/nvcc": f'#!/bin/sh\nexec {cuda.runfile_tree()}/bin/nvcc "$@"\n'})
    (tmp_path / "bin/nvcc").chmod(0o755)
    monkeypatch.setattr(os, "environ", {"PATH": f"{tmp_path}/bin:/usr/bin:/bin"})
    monkeypatch.setattr(discovery, "_USUAL", ())


def test_a_script_that_calls_nvcc_leads_to_the_real_toolkit():
    assert discovery.find_all(os.environ)[0].home == str(cuda.runfile_tree())


@pytest.mark.parametrize(
    ("torchs_cuda", "target", "libraries", "fetched"),
    [
        ("12.4", "sm_80", [], None),
        (None, "sm_70", [], None),
        ("13.0.3", "sm_80", [], ("pip", "13.0.3", [])),
        ("12.8", "sm_120", [], ("conda", "12.8.1", [])),
        (None, "sm_120", [], ("pip", "auto", [])),
        (None, "sm_80", ["cublas"], ("pip", "auto", ["cublas"])),
        (None, "sm_70", ["cublas"], ("conda", "12.9.1", ["libcublas-dev"])),
    ],
)
def test_one_is_fetched_only_if_the_machines_does_not_fit(torchs_cuda, target, libraries, fetched):
    torch = torchs_cuda and TorchBuild("2.9.0", "cuda", torchs_cuda, torchs_cuda, stock=True)
    toolkit = choose(Needs(torch, [target], libraries), Catalog(), Path("/cache"))
    assert (toolkit and tuple(toolkit.fetch[name] for name in ("method", "version", "components"))) == fetched
