"""The catalog's recipes for PyTorch extensions, on their real sdists, with the real PyTorch."""

import json
import shutil
import time

import pytest
import yaml

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.report import inspect
from support import pytorch
from support.cache import cached
from support.outside import Outside
from support.playbooks import REPOSITORY
from support.servers.proxy import ProxyServer
from support.stacks import in_stack

pytestmark = pytest.mark.slow
STACK = {
    "ansible_connection": "local",
    "ansible_python_interpreter": "{{ ansible_playbook_python }}",
    "gpufleet_cuda": {"method": "pip", "version": "auto"},
    "gpufleet_pip": [pytorch.TORCH],
    "gpufleet_wheels": [{"name": "causal-conv1d", "gpu_targets": ["sm_90"]}],
}


def test_a_new_user_with_no_gpu_root_or_toolkit_builds_two_extensions(make_host, tmp_path):
    (tmp_path / "outside").mkdir()
    outside, host = Outside(tmp_path / "outside"), make_host(packages=["python3-dev"])
    host.write(f"/tmp/{outside.wheel.name}", outside.wheel.read_bytes())
    host.write("/tmp/pins.txt", (REPOSITORY / "requirements.txt").read_text())
    host.write("/home/user/hosts.yml", yaml.safe_dump({"all": {"hosts": {"localhost": STACK}}}), user="user")
    host.run(f"python3 -m venv tool && tool/bin/pip install -c /tmp/pins.txt /tmp/{outside.wheel.name}", "user")
    prefix = "/home/user/.local/opt"

    def gpufleet(arguments):
        return json.loads(host.run(f"tool/bin/gpufleet {arguments} --json", "user").stdout)

    def targets(wheel):
        report = inspect(next(host.path(wheel.rpartition("/")[0]).glob(wheel.rpartition("/")[2])))
        return report["sass"], report["ptx"]

    changes = {each["component"]: each for each in gpufleet("plan -i hosts.yml")["hosts"]["localhost"]["changes"]}
    assert (changes["cuda"]["to"], changes["pip"]["download_bytes"] > 2 << 30) == ("13.0.3", True)
    gpufleet("apply -i hosts.yml")
    assert gpufleet("plan -i hosts.yml")["hosts"]["localhost"]["changes"] == []
    wheel = host.run(f"ls {prefix}/gpufleet/wheelhouse/*/causal_conv1d-*.whl").stdout.strip()
    assert targets(wheel) == (["sm_90"], [])
    in_stack(host, "python -c 'import torch, causal_conv1d_cuda, causal_conv1d'", prefix, "user")
    in_stack(host, "echo '#include <cusparse.h>' > a.cu && nvcc -c a.cu", prefix, "user")
    assert host.run(f"find {prefix} -name 'libcublas.so.13' -type f | wc -l").stdout.strip() == "1"

    built = gpufleet(f"build torch-scatter==2.1.2 --python {prefix}/gpufleet/venv --gpu-targets sm_80 --install")
    assert targets(built["wheel"]) == (["sm_80"], [])
    assert host.exists("/home/user/.cache/gpufleet/toolkits/13.0.3/cuda/bin/nvcc")
    loaded = "import torch, torch_scatter; print(torch.ops.torch_scatter.cuda_version())"
    assert host.run(f"{prefix}/gpufleet/venv/bin/python -c '{loaded}'", "user").stdout.strip() == "13000"


@pytest.fixture
def options(controller, local_host, tmp_path):
    """For build_wheel. Whatever a project tried to download would reach the proxy, which leads nowhere."""

    def install(prefix):
        toolkit = {"method": "pip", "version": "13.0.3", "components": ["cublas"], "prefix": prefix}
        assert not controller.run_module(local_host, "cuda_toolkit", {**toolkit, "system_wide": False})["failed"]

    with ProxyServer() as proxy:
        yield {
            "python": pytorch.python_with_torch(tmp_path / "venv"),
            "cuda_home": cached("cuda-13.0.3-with-cublas", install) / "cuda",
            "gpu_targets": ["sm_86"],
            "env": dict.fromkeys(("http_proxy", "https_proxy"), proxy.url),
            "dependencies": False,
        }
        assert not proxy.requests
    shutil.rmtree(tmp_path / "work")


@pytest.mark.parametrize("name", ["mamba-ssm", "flash-attn", "gsplat", "xformers", "llama-cpp-python"])
def test_a_large_build_gets_as_far_as_its_first_kernel(name, options, controller, local_host, tmp_path):
    def kernels():
        for path in tmp_path.glob("work/trees/*/*/**/*.o"):
            try:
                report = inspect(path) if "CompilerId" not in str(path) and "CMakeScratch" not in str(path) else None
            except (StackError, OSError):  # It is still being written.
                continue
            if report and set(report["sass"]) - set(report["empty_archs"]):
                return report["sass"], report["ptx"]
        return None

    run = controller.start_tasks(local_host, [{"gpufleet.stack.build_wheel": {"name": name, **options}}])
    try:
        while not (found := kernels()):
            assert run.process.poll() is None, run.output
            time.sleep(5)
    finally:
        controller.run_module(local_host, "cancel_build", {"name": name})
    assert found == (["sm_86"], [])


def test_deepspeed_is_built_and_its_operator_loads(options, controller, local_host):
    result = controller.run_module(local_host, "build_wheel", {"name": "deepspeed", **options, "dependencies": True})
    assert not result["failed"], result["msg"]
    assert (inspect(result["wheel"])["sass"], result["checks"]["imports"]) == (
        ["sm_86"],
        ["deepspeed.ops.adam.fused_adam_op"],
    )
