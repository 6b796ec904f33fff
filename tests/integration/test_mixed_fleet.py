"""One inventory with all four kinds of host. DTK and the PPU SDK are stand-ins around the real hipcc and nvcc."""

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.report import inspect
from support import platforms, ported, rccl
from support.stacks import in_stack, runfile_options

# It asks the environment alone which platform this is, as an extension's setup.py does.
BUILD = """
if [ -n "$ROCM_PATH" ]; then hipcc -x hip -shared -fPIC kernel.cu -o libtwice.so
else nvcc -arch="sm_$CUDAARCHS" -shared -Xcompiler -fPIC kernel.cu -o libtwice.so; fi
python3 pack.py twice 1.0 twice dist libtwice.so
"""


@pytest.mark.slow
def test_one_run_converges_all_four(make_host, controller, tmp_path):
    hosts = {
        "nvidia": make_host(name="nvidia"),
        "rocm": platforms.hip_host(make_host, name="rocm"),
        "dcu": platforms.hip_host(make_host, name="dcu"),
        "ppu": platforms.ppu_host(make_host, name="ppu"),
    }
    hosts["nvidia"].add_pci_device(0x10DE, 0x2330)
    platforms.add_gpu(hosts["rocm"], "amd", 90010)
    platforms.add_dtk(hosts["dcu"])
    rccl.add_to_dtk(hosts["dcu"])
    own = {
        "nvidia": {"gpufleet_cuda": runfile_options()},
        "rocm": {"gpufleet_rocm": {"version": "5.2"}},
        "dcu": {"gpufleet_preset": "rccl-dcu"},
        "ppu": {"gpufleet_platform": {}},
    }
    inventory = {name: host.variables() | own[name] for name, host in hosts.items()}
    source = ported.write_project(tmp_path / "twice", **{"build.sh": BUILD})
    wheel = {"name": "twice", "path": source, "command": ["sh", "-e", "build.sh"], "label": "auto"}
    variables = {"gpufleet_wheels": [wheel]}

    assert controller.run_playbook(inventory, variables=variables).rc == 0
    expected = {
        "nvidia": ("1.0+cu126", "sm_90"),
        "rocm": ("1.0+rocm5.2", "gfx90a"),
        "dcu": ("1.0+dtk24043", "gfx906"),
        "ppu": ("1.0+ppu1.4.2", "sm_80"),
    }
    for name, host in hosts.items():
        folder = "/usr/local/gpufleet/venv/lib/python3.11/site-packages"
        version = in_stack(host, "python -c 'import importlib.metadata as m; print(m.version(\"twice\"))'")
        report = inspect(str(host.path(f"{folder}/twice/libtwice.so")))
        assert (version, *report["sass"], *report["gfx"]) == expected[name]
    assert hosts["dcu"].run("readlink -f /usr/local/rccl/lib/librccl.so.1").stdout.startswith(platforms.DTK)
    assert in_stack(hosts["dcu"], "echo $HYHAL_PATH") == "/opt/hyhal"
    assert hosts["ppu"].run("readlink /usr/local/cuda").stdout.strip() == f"{platforms.PPU_SDK}/CUDA_SDK"

    again = controller.run_playbook(inventory, variables=variables, count_modules=True)
    assert [(again.stats[name].changed, again.module_calls(name)) for name in hosts] == [(0, ["gpu_facts"])] * 4
