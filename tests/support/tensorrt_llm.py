"""TensorRT-LLM in miniature: a repository of the same shape, and a wheel that stands in for NVIDIA's."""

import hashlib
import json
import tempfile
from pathlib import Path

from support.commands import execute
from support.nvidia_libraries import write_wheel
from support.servers import GitServer, make_repository
from support.servers.base import Exchange
from support.servers.git import GIT_ENVIRONMENT

SOURCE = Path(__file__).parents[1] / "fixtures" / "tensorrt_llm"
# Under their own names, git and pytest would act on these two here.
RENAMED = {"gitattributes": ".gitattributes", "bert_attention.py": "test_bert_attention.py"}
LARGE_FILE = "cpp/libbatch_manager.a"
CUTLASS = {
    "include/cutlass/cutlass.h": "#define CUTLASS_SCALE 0.125f\n",
    "python/cutlass_library/__init__.py": "",
    "python/setup_library.py": "from setuptools import setup\nsetup(name='cutlass', packages=['cutlass_library'])",
}
MPI_CALLER = """
extern char ompi_mpi_comm_world, ompi_mpi_info_null;
int MPI_Comm_split_type(void *, int, int, void *, void **), MPI_Comm_size(void *, int *);

int local_size(void) {
    void *local;
    int size = 0;
    MPI_Comm_split_type(&ompi_mpi_comm_world, 0, 0, &ompi_mpi_info_null, &local);
    MPI_Comm_size(local, &size);
    return size;
}
"""


class GitHub(GitServer):
    """A mirror that has NVIDIA/TensorRT-LLM at v0.16.0, its submodule, its one file in Git LFS, and googletest."""

    def __init__(self, folder: Path):
        super().__init__(folder)
        self.mirrors = {"https://github.com/": [f"{self.url}/"]}
        self.large_file = _compiled("int max_batch_size(void) { return 64; }", "gcc -fPIC -c in.c && ar rcs out in.o")
        digest, size = hashlib.sha256(self.large_file).hexdigest(), len(self.large_file)
        files = {
            str(path.with_name(RENAMED.get(path.name, path.name)).relative_to(SOURCE)): path.read_bytes()
            for path in SOURCE.rglob("*")
            if path.is_file() and "__pycache__" not in path.parts
        }
        files[LARGE_FILE] = f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {size}\n"
        make_repository(folder / "google/googletest.git", {"README": ""}, ["v1.15.2"])
        cutlass = ("https://github.com/NVIDIA/cutlass.git", make_repository(folder / "NVIDIA/cutlass.git", CUTLASS))
        make_repository(folder / "NVIDIA/TensorRT-LLM.git", files, ["v0.16.0"], {"3rdparty/cutlass": cutlass})

    def clone(self, folder: Path) -> Path:
        """As on a laptop that lacks git-lfs."""
        mirror, origin = f"url.{self.url}/.insteadOf=https://github.com/", f"{self.url}/NVIDIA/TensorRT-LLM.git"
        execute("git", "-c", mirror, "clone", "--recursive", origin, folder, env=GIT_ENVIRONMENT)
        return folder

    def answer(self, exchange: Exchange) -> None:
        if exchange.path.endswith("/info/lfs/objects/batch"):
            download = {"actions": {"download": {"href": f"{self.url}/large-file"}}}
            objects = [each | download for each in json.loads(exchange.read_body())["objects"]]
            exchange.reply(
                200, {"Content-Type": "application/vnd.git-lfs+json"}, json.dumps({"objects": objects}).encode()
            )
        elif exchange.path == "/large-file":
            exchange.reply(200, body=self.large_file)
        else:
            super().answer(exchange)


def released_wheel(folder: Path, version: str = "0.11.0") -> Path:
    """As NVIDIA's: for Python 3.10 alone, linked to Open MPI, and calling it on import once mpi4py has started MPI."""
    name_only = "gcc -shared -Wl,-soname,libmpi.so.40 -o libmpi.so -x c /dev/null"
    library = _compiled(MPI_CALLER, f"{name_only} && gcc -shared -fPIC in.c -Wl,--no-as-needed libmpi.so -o out")
    files = {
        "tensorrt_llm/__init__.py": (SOURCE / "tensorrt_llm/_common.py").read_bytes(),
        "tensorrt_llm/libs/libtensorrt_llm.so": library,
    }
    return write_wheel(folder, "tensorrt_llm", version, "cp310-cp310-linux_x86_64", files, "Requires-Dist: mpi4py\n")


def _compiled(source: str, command: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.c").write_text(source)
        execute("sh", "-c", command, cwd=folder)
        return Path(folder, "out").read_bytes()
