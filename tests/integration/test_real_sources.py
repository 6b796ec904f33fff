"""Real projects from the registries, as far as each can be built here. What they would download comes from a mirror."""

import hashlib
import os
import re
import shutil
import tarfile
from pathlib import Path

import pytest
import yaml

from ansible_collections.gpufleet.stack.plugins.module_utils._build.source_cache import SourceCache
from ansible_collections.gpufleet.stack.plugins.module_utils._build.spec import Source
from ansible_collections.gpufleet.stack.plugins.module_utils._inspect.report import inspect
from support import conda, cuda, projects
from support import nvidia_libraries as nvidia
from support.cache import cache_root
from support.commands import execute
from support.debian_sources import debian_source
from support.local import in_prefix
from support.playbooks import REPOSITORY
from support.registry_wheels import registry_wheel
from support.roots import write_files
from support.servers import GitServer, make_repository

pytestmark = [pytest.mark.slow, pytest.mark.hosts]

HOUR = 3600
OFFLINE = ["unshare", "--net"]
PYZMQ = {
    "sdist": "pyzmq==27.1.0",
    "checksum": "sha256:ac0765e3d44455adb6ddbf4417dcce460fc40a05978c08efdf2948072f6db540",
    "requirements": ["cmake<4", "cython", "ninja", "packaging", "scikit-build-core"],
    "env": {"ZMQ_PREFIX": "bundled", "CFLAGS": "-O0", "CXXFLAGS": "-O0", "SKBUILD_CMAKE_BUILD_TYPE": "None"},
    "downloads": {
        "libzmq": {
            "read_from": {"file": "CMakeLists.txt", "matching": r'set\(PYZMQ_LIBZMQ_VERSION "([\d.]+)"'},
            "src": "https://github.com/zeromq/libzmq/releases/download/v{value}/zeromq-{value}.tar.gz",
        },
        "libsodium": {
            "read_from": {"file": "CMakeLists.txt", "matching": r'set\(PYZMQ_LIBSODIUM_VERSION "([\d.]+)"'},
            "src": "https://github.com/jedisct1/libsodium/releases/download/{value}-RELEASE/libsodium-{value}.tar.gz",
        },
    },
    "cmake_args": [
        "-DFETCHCONTENT_SOURCE_DIR_BUNDLED_LIBZMQ={downloads.libzmq}",
        "-DFETCHCONTENT_SOURCE_DIR_BUNDLED_LIBSODIUM={downloads.libsodium}",
    ],
    "steps": [
        {"run": [*OFFLINE, "{python}", "-m", "pip", "wheel", "-vw{output}", "--no-deps", "--no-build-isolation", "."]}
    ],
    "checks": {"imports": ["zmq"]},
}
# Debian's name of each project that ONNX Runtime's deps.txt lists and its configure step uses.
ONNXRUNTIME_DEPS = {
    **{name: name for name in ("dlpack", "flatbuffers", "onnx", "protobuf", "pybind11", "re2", "safeint")},
    "abseil_cpp": "abseil",
    "date": "howardhinnant-date",
    "json": "nlohmann-json3",
    "microsoft_gsl": "ms-gsl",
    "pytorch_cpuinfo": "cpuinfo",
}
# Debian has none of these. Each stand-in has the target that ONNX Runtime links.
ONNXRUNTIME_STAND_INS = {
    "cudnn_frontend": "add_library(cudnn_frontend INTERFACE)",
    "cutlass": "",
    "mp11": "add_library(boost_mp11 INTERFACE)\nadd_library(Boost::mp11 ALIAS boost_mp11)",
    "utf8_range": "",
}
CUDA_LIBRARIES = ("libcublas-dev", "libcufft-dev", "libcurand-dev", "cuda-nvrtc-dev")


def unpacked(archive: Path, folder: Path) -> Path:
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="tar")
    [top] = folder.iterdir()
    return top


def serve(server, path: str, top: Path, kind: str) -> bytes:
    (server.folder / path).parent.mkdir(parents=True, exist_ok=True)
    packed = shutil.make_archive(str(server.folder / "packed"), kind, top.parent, top.name)
    return Path(packed).rename(server.folder / path).read_bytes()


def outcome(controller, host, module, options, variables=None):
    task = {f"gpufleet.stack.{module}": options}
    run = controller.start_tasks(host, [task], (), variables).wait(HOUR)
    return {"failed": run.rc != 0, "msg": "", **run.results()[-1].result}


def test_pyzmq_gets_what_its_cmake_downloads_and_builds_with_no_network(controller, local_host, file_server, tmp_path):
    # Debian's libsodium has no configure script, and PyNaCl's sdist holds a release.
    pynacl = SourceCache(cache_root() / "sdists", os.environ, None).archive(Source("sdist", "pynacl==1.6.0"))
    sodium = unpacked(pynacl.path, tmp_path / "pynacl") / "src/libsodium"
    for script in (sodium / "configure", *sodium.glob("build-aux/*")):
        script.chmod(0o755)
    serve(file_server, "jedisct1/libsodium/releases/download/1.0.20-RELEASE/libsodium-1.0.20.tar.gz", sodium, "gztar")
    file_server.add(debian_source("zeromq3"), "zeromq/libzmq/releases/download/v4.3.5/zeromq-4.3.5.tar.gz")
    write_files(tmp_path, {"pyzmq.yml": yaml.safe_dump(PYZMQ)})
    python = projects.light_python(tmp_path / "venv")
    wheel = {"name": "pyzmq", "recipe": tmp_path / "pyzmq.yml", "python": python}
    variables = {"gpufleet_mirrors": {"https://github.com/": f"{file_server.url}/"}}

    undeclared = outcome(controller, local_host, "build_wheel", wheel | {"downloads": {"libsodium": False}}, variables)
    built = outcome(controller, local_host, "build_wheel", wheel, variables)

    assert re.search(r"could not download https://\S+/libsodium-1.0.20.tar.gz\.", undeclared["msg"]), undeclared["msg"]
    assert not built["failed"], built["msg"]
    script = "import zmq; print(zmq.zmq_version(), len(zmq.curve_keypair()))"
    assert execute(python, "-c", script).split() == ["4.3.5", "2"]
    assert file_server.count("zeromq/libzmq/releases/download/v4.3.5/zeromq-4.3.5.tar.gz") == 1


@pytest.fixture
def toolkit(controller, local_host):
    """CUDA 12.6 with the libraries that ONNX Runtime links, and cuDNN."""
    home = conda.environment("cuda-12.6-with-libraries", (*cuda.CONDA_PACKAGES, *CUDA_LIBRARIES))
    cudnn = {"name": "cudnn", **nvidia.options_for(nvidia.cudnn_archive(), nvidia.CUDNN)}
    steps = [("cuda_toolkit", {"method": "existing", "cuda_home": home}), ("nvidia_library", cudnn)]
    for result in controller.run_steps(local_host, *steps):
        assert not result["failed"], result["msg"]


def mirror_onnxruntimes_deps(source: Path, files, git, folder: Path) -> None:
    """Debian's archives are not byte for byte upstream's, so deps.txt gets their hashes."""
    listed = (source / "cmake/deps.txt").read_text()
    for name in (*ONNXRUNTIME_DEPS, *ONNXRUNTIME_STAND_INS):
        if name in ONNXRUNTIME_DEPS:
            top = unpacked(debian_source(ONNXRUNTIME_DEPS[name]), folder / name)
        else:
            write_files(top := folder / name, {"CMakeLists.txt": ONNXRUNTIME_STAND_INS[name]})
        path, sha1 = re.search(rf"(?m)^{name};https://github.com/(\S+);(\w+)$", listed).groups()
        listed = listed.replace(sha1, hashlib.sha1(serve(files, path, top, "zip")).hexdigest())
    eigen = git.folder / "libeigen/eigen.git"
    shutil.copytree(unpacked(debian_source("eigen3"), folder / "eigen"), eigen)
    (eigen / ".gitignore").unlink()  # It matches files of the source.
    pinned = re.search(r"/eigen/-/archive/(\w+)/", listed)[1]
    (source / "cmake/deps.txt").write_text(listed.replace(pinned, make_repository(eigen, {})))


def test_onnxruntimes_script_configures_with_no_network(controller, local_host, toolkit, file_server, tmp_path):
    source = unpacked(debian_source("onnxruntime"), tmp_path / "source")
    recipe = yaml.safe_load((REPOSITORY / "catalog/recipes/onnxruntime.yml").read_text())
    recipe["steps"][0]["run"].insert(0, OFFLINE)
    write_files(tmp_path, {"offline.yml": yaml.safe_dump(recipe)})
    wheel = {
        "name": "onnxruntime-gpu",
        "recipe": tmp_path / "offline.yml",
        "path": source,
        "python": projects.light_python(tmp_path / "venv"),
        "gpu_targets": ["sm_86"],
        # With the first, the script stops before it compiles.
        "cmake_args": ["--update", "-Donnxruntime_USE_FLASH_ATTENTION=OFF"],
    }
    with GitServer(tmp_path / "git") as git:
        mirror_onnxruntimes_deps(source, file_server, git, tmp_path / "deps")
        mirrors = {"https://github.com/": f"{file_server.url}/", "https://gitlab.com/": f"{git.url}/"}
        variables = {"gpufleet_mirrors": mirrors, "gpufleet_ignore_problems": ["disk-full"]}
        result = outcome(controller, local_host, "build_wheel", wheel, variables)

    assert "left no wheel" in result["msg"], result["msg"]
    [build] = local_host["gpufleet_work_dir"].glob("**/build/Linux/Release")
    cache = (build / "CMakeCache.txt").read_text()
    assert all(f"onnxruntime_{name}:BOOL=OFF" in cache for name in ("BUILD_UNIT_TESTS", "USE_FLASH_ATTENTION"))
    flags = (build / "CMakeFiles/onnxruntime_providers_cuda.dir/flags.make").read_text()
    assert set(re.findall(r"(?:sm|compute)_\d+", flags)) == {"compute_86", "sm_86"}
    assert not re.search(r"-Werror(?: all-warnings|\s+-|\s*$)", flags, re.M)


def test_onnxruntimes_proof_tells_whether_its_real_provider_loads(controller, local_host, prefix, toolkit, tmp_path):
    """Upstream's own wheels stand for the build."""
    (tmp_path / "source").mkdir()

    def install(name, requirement, **more):
        wheel = {
            "name": name,
            "recipe": "onnxruntime",
            "path": tmp_path / "source",
            "version": requirement.partition("==")[2],
            "downloads": {"deps": False},
            "command": ["cp", registry_wheel(requirement), "{output}"],
            "gpu_targets": ["sm_80"],
        }
        return outcome(controller, local_host, "build_wheel", wheel | more, {"gpufleet_ignore_problems": ["disk-full"]})

    for_the_cpu = install("onnxruntime", "onnxruntime==1.20.1", checks={"device_code": False})
    assert "it was built without CUDA" in for_the_cpu["msg"]
    result = install("onnxruntime-gpu", "onnxruntime-gpu==1.21.0")
    assert not result["failed"], result["msg"]

    [[_python, _flag, script]] = yaml.safe_load((REPOSITORY / "catalog/recipes/onnxruntime.yml").read_text())["checks"][
        "commands"
    ]
    write_files(tmp_path, {"proof.py": script})
    without_cudnn = f"LD_LIBRARY_PATH=$CUDA_HOME/lib64 python {tmp_path}/proof.py 2>&1 || true"
    assert in_prefix(prefix, without_cudnn).endswith("its CUDA provider lacks libcudnn.so.9")


def test_nccl_is_built_for_one_architecture(controller, local_host, prefix):
    options = {"src": debian_source("nvidia-nccl"), "cuda_home": cuda.runfile_tree(), "gpu_targets": ["sm_80"]}
    # Upstream's own way to build fewer kernels: of several hundred, those that sum floats.
    options["env"] = {"ONLY_FUNCS": "AllReduce Sum f32 * *|SendRecv"}

    result = outcome(controller, local_host, "nccl_build", options)

    assert (result["failed"], result.get("version")) == (False, "2.22.3"), result["msg"]
    assert inspect(str((prefix / "nccl/lib/libnccl.so").resolve()))["sass"] == ["sm_80"]
    assert "runs with 2.22.3" in str(outcome(controller, local_host, "stack_verify", {})["checks"])
    assert not outcome(controller, local_host, "nccl_build", options)["changed"]
