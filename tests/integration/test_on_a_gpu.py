import shutil

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._facts import gpu_access
from support.playbooks import REPOSITORY

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not gpu_access.usable(), reason="this machine has no GPU")]


def kernel_checks(run):
    assert run.rc == 0
    checks = run.results()[-1].result["checks"]
    return {(check["component"], check["status"]) for check in checks if check["name"] not in ("declared", "files")}


def test_the_toolkits_kernel_computes(controller, local_host):
    cuda = {"method": "existing"} if shutil.which("nvcc") else {"method": "pip", "version": "auto"}
    checks = kernel_checks(controller.run_playbook({"host": local_host}, variables={"gpufleet_cuda": cuda}))
    assert {status for component, status in checks if component == "cuda"} == {"passed"}


def test_the_examples_kernel_computes(controller, local_host):
    example = REPOSITORY / "examples/gpu_saxpy"
    wheel = {"name": "gpu-saxpy", "path": example, "recipe": example / "recipe.yml"}
    stack = {"gpufleet_cuda": {"method": "pip", "version": "auto"}, "gpufleet_wheels": [wheel]}
    checks = kernel_checks(controller.run_playbook({"host": local_host}, variables=stack))
    assert {status for component, status in checks if component == "wheel:gpu-saxpy"} == {"passed"}
