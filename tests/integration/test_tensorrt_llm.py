"""Both TensorRT-LLM procedures, each from its preset."""

import pytest

from support import cuda, nvidia_libraries, tensorrt_llm
from support.mpi import HOST_PACKAGES, converge
from support.nvidia_libraries import CUDNN, OLDER_TENSORRT, TENSORRT, cudnn_archive, tensorrt_archive, tensorrt_tree
from support.package_index import publish
from support.stacks import in_stack, problem_ids, runfile_options

IMPORT = "cd / && python -c 'import tensorrt_llm'"
# The toolkit's stub stands in for the driver's library.
ADD_DRIVER = "cp /usr/local/cuda/lib64/stubs/libcuda.so /usr/lib/libcuda.so.1"
LOADED_TENSORRT = "cd / && python -c 'import tensorrt_llm; print(tensorrt_llm.library.tensorrt_version())'"


@pytest.fixture
def github(tmp_path):
    with tensorrt_llm.GitHub(tmp_path / "github") as server:
        yield server


def checks(run, component):
    assert run.rc == 0, run.failure()
    listed = next(task.result["checks"] for task in run.results() if "checks" in task.result)
    return {check["name"]: check["status"] for check in listed if check["component"] == component}


def prefixed(**variables):
    return {f"gpufleet_{name}": value for name, value in variables.items()}


def from_source(github, **more):
    """The preset, with only addresses and versions overridden."""
    return {
        "preset": "tensorrt-llm-0.16",
        "accept_eula": True,
        "mirrors": github.mirrors,
        "cuda": runfile_options(),
        "tensorrt": nvidia_libraries.options_for(tensorrt_archive(), TENSORRT),
        "libraries": {"cudnn": nvidia_libraries.options_for(cudnn_archive(), CUDNN)},
        **more,
    }


def test_0_11_from_nvidias_index(make_host, controller, file_server, tmp_path):
    host = make_host(packages=HOST_PACKAGES)
    index = publish(file_server, "nvidia", tensorrt_llm.released_wheel(tmp_path))

    run = converge(controller, host, preset="tensorrt-llm-0.11", mirrors={"https://pypi.nvidia.com/": [f"{index}/"]})

    assert checks(run, "pip")["tensorrt-llm"] == checks(run, "mpi4py")["run"] == "passed"
    assert in_stack(host, IMPORT) == "[TensorRT-LLM] TensorRT-LLM version: 0.11.0"
    assert in_stack(host, "python --version && git lfs version").startswith("Python 3.10.")


@pytest.mark.slow
def test_a_driver_too_old_and_a_python_too_new_are_refused_together(host, controller):
    host.add_nvidia_driver("470.256.02")
    stack = prefixed(preset="tensorrt-llm-0.11", python={"version": "3.12"})

    failure = controller.run_playbook({"host": host.variables()}, variables=stack).failure()

    assert problem_ids(failure) == ["driver-too-old", "wrong-python"]
    assert not host.exists("/usr/local/gpufleet")


@pytest.mark.slow
def test_0_16_from_source_on_a_rented_container(make_host, controller, github):
    binds = {cuda.runfile_tree(): "/mnt/cuda", tensorrt_tree(OLDER_TENSORRT): "/opt/tensorrt"}
    host = make_host(binds=binds)
    host.run("cp -a /mnt/cuda /usr/local/cuda-12.4 && ln -s /usr/local/cuda-12.4 /usr/local/cuda")
    host.run("echo /opt/tensorrt/lib >/etc/ld.so.conf.d/tensorrt.conf && ldconfig -X")
    profiles = host.run("cat /etc/profile /etc/bash.bashrc ~/.bashrc ~/.profile").stdout
    # The script's own pip gets no index, so all that it asks for must be there.
    stack = from_source(github, wheels=[{"name": "tensorrt_llm", "env": {"PIP_NO_INDEX": "1"}}])

    run = converge(controller, host, **stack)

    assert {checks(run, name)["compile"] for name in ("cuda", "cublas", "cudnn", "nccl")} == {"passed"}
    assert [checks(run, "wheel:tensorrt-llm")[name] for name in ("import", "run")] == ["skipped", "skipped"]
    assert not host.exists("/root/.local")
    host.run(ADD_DRIVER)
    assert in_stack(host, LOADED_TENSORRT).splitlines() == ["[TensorRT-LLM] TensorRT-LLM version: 0.16.0", "101601"]
    assert "V12.6.85" in host.run("bash -lc 'nvcc -V && polygraphy --version && ccache --version && gdb -v'").stdout
    assert host.run("cat /etc/profile /etc/bash.bashrc ~/.bashrc ~/.profile").stdout == profiles

    sealing = prefixed(**stack, seal_toolkits=["12.4"])
    sealed = controller.run_playbook({"host": host.variables()}, "playbooks/seal.yml", variables=sealing)
    assert set(sealed.results()[0].result["freed"]) == {"work_dir cache", "apt cache", "/usr/local/cuda-12.4"}
    assert int(host.run("du -sm ~/.cache").stdout.split()[0]) < 5
    again = controller.run_playbook({"host": host.variables()}, variables=prefixed(**stack), count_modules=True)
    assert (again.rc, len(again.module_calls())) == (0, 1)
    assert controller.run_playbook({"host": host.variables()}, "playbooks/verify.yml", variables=sealing).rc == 0


@pytest.mark.slow
def test_the_recipe_from_a_checkout_on_the_controller(make_host, controller, github, tmp_path):
    host = make_host(packages=HOST_PACKAGES, binds={cuda.runfile_tree(): "/usr/local/cuda"})
    checkout = github.clone(tmp_path / "TensorRT-LLM")
    hosts = {"host": host.variables()}
    stack = prefixed(
        tensorrt=nvidia_libraries.options_for(tensorrt_archive(), TENSORRT),
        mirrors=github.mirrors,
        mpi={},
        pip=["parameterized", "pytest"],
        wheels=[{"name": "tensorrt_llm", "path": checkout, "gpu_targets": ["sm_89"]}],
    )

    failure = controller.run_playbook(hosts, variables=stack).failure()
    assert problem_ids(failure) == ["git-lfs-pointer"]
    assert tensorrt_llm.LARGE_FILE in failure["msg"]
    assert host.run("find ~/.cache -name CMakeCache.txt").stdout == ""

    (checkout / tensorrt_llm.LARGE_FILE).write_bytes(github.large_file)
    assert checks(controller.run_playbook(hosts, variables=stack), "wheel:tensorrt-llm")["run"] == "skipped"
    library = "/usr/local/gpufleet/venv/lib/python3.11/site-packages/tensorrt_llm/libs/libtensorrt_llm.so"
    assert host.run(f"/usr/local/cuda/bin/cuobjdump --list-elf {library}").stdout.endswith(".sm_89.cubin\n")

    host.run(f"{ADD_DRIVER} && touch /dev/nvidia0 && rm -r ~/.cache")  # as on a GPU host that only got the wheel
    verified = controller.run_module(host.variables(), "stack_verify", {"components": ["wheel:tensorrt-llm"]})
    assert [check["status"] for check in verified["checks"] if check["name"] == "import"] == ["passed", "passed"]
    assert verified["checks"][-1]["detail"].startswith("2 passed")
