"""Miniatures of Triton, its LLVM and triton-shared, with all that their builds download."""

import json
import shutil
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from support.cache import cached
from support.commands import execute
from support.roots import write_files
from support.servers.base import Exchange
from support.servers.git import GitServer, make_repository

FIXTURES = Path(__file__).parents[1] / "fixtures" / "triton"
BUILD_TOOLS = ("cmake==3.31.6", "ninja==1.11.1.4", "setuptools==78.1.1", "wheel==0.45.1")
SITES = ("github.com", "anaconda.org", "developer.download.nvidia.com")
PINS_OF_3_8 = {
    "ptxas-blackwell": "13.1.80",
    "ptxas": "12.9.86",
    "cuobjdump": "13.1.80",
    "nvdisasm": "13.1.80",
    "cudacrt": "13.1.80",
    "cudart": "13.1.80",
    "cupti": "12.8.90",
    "cupti-blackwell": "13.1.115",
}
_FORMATS = {".zip": "zip", ".gz": "gztar", ".bz2": "bztar", ".xz": "xztar"}
_JSON = {
    "github.com/nlohmann/json/releases/download/v3.11.3/include.zip": {"include/nlohmann/json.hpp": "", "LICENSE": ""}
}
_CRT = {"include/crt/host_defines.h": ""}


class Origins(GitServer):
    """A mirror of every site that a build of Triton v3.1.0 or v3.8.0 needs. LLVM's head has moved on from the pin."""

    def __init__(self, folder: Path, version: str):
        super().__init__(folder)
        self.mirrors = {f"https://{site}/": [f"{self.url}/{site}/"] for site in SITES}
        github, is_3_1 = folder / "github.com", version == "3.1.0"
        self.triton, self.plugin = github / "triton-lang/triton.git", github / "microsoft/triton-shared.git"
        # Of the two, only the fork has the commits that later releases pin.
        self.llvm = f"github.com/{'llvm' if is_3_1 else 'triton-lang'}/llvm-project.git"
        pinned = make_repository(folder / self.llvm, {**_files("llvm-project"), "api-version.txt": "1"})
        make_repository(folder / self.llvm, {"api-version.txt": "2"})
        make_repository(github / "google/googletest.git", {"README": ""}, ["release-1.12.1"])
        files = (_as_3_1 if is_3_1 else _as_3_8)({**_files("triton"), "version.txt": version}, pinned)
        self.commit = make_repository(self.triton, files, [f"v{version}"])
        make_repository(self.plugin, _files("triton_shared") | ({} if is_3_1 else {"triton-hash.txt": self.commit}))
        archives = _JSON | (_archives_of_3_1() if is_3_1 else _archives_of_3_8())
        self.archives = {name: _packed(each, _FORMATS[Path(name).suffix]) for name, each in archives.items()}

    def answer(self, exchange: Exchange) -> None:
        name = urlsplit(exchange.path).path.lstrip("/")
        if name in self.archives:
            exchange.reply(200, body=self.archives[name])
        else:
            super().answer(exchange)


def build_tools() -> list[Path]:
    """The wheels that the recipes' builds install."""

    def download(folder: Path) -> None:
        execute(sys.executable, "-m", "pip", "download", "--only-binary=:all:", f"--dest={folder}", *BUILD_TOOLS)

    return sorted(cached(f"wheels-{'-'.join(BUILD_TOOLS)}", download).iterdir())


def _files(name: str) -> dict[str, str]:
    paths = (path for path in (FIXTURES / name).rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {str(path.relative_to(FIXTURES / name)): path.read_text() for path in paths}


def _as_3_1(files: dict[str, str], llvm: str) -> dict[str, str]:
    files["python/setup.py"] = files.pop("setup.py")
    return files | {
        "pyproject.toml": "[tool.ruff]\nline-length = 120\n",
        "cmake/llvm-hash.txt": f"{llvm}\n",
        "cmake/nvidia-toolchain-version.txt": "12.4.99\n",
        "cmake/pybind11-version.txt": "2.11.1\n",
    }


def _as_3_8(files: dict[str, str], llvm: str) -> dict[str, str]:
    return files | {
        "cmake/llvm-info.json": json.dumps({"llvm_hash": llvm, "build_number": 1}),
        "cmake/nvidia-toolchain-version.json": json.dumps(PINS_OF_3_8, indent=2),
        "cmake/json-version.txt": "v3.11.3\n",
    }


def _nvidias(part: str, version: str) -> dict[str, str]:
    """From CUDA 13 on, the compiler's headers are an archive of their own."""
    ptxas = {"bin/ptxas": f"#!/bin/sh\nprintf '\\177ELF {version}'\n"}
    return {
        "nvcc": ptxas | (_CRT if version.startswith("12.") else {}),
        "crt": _CRT,
        "cudart": {"include/cuda.h": '#include "crt/host_defines.h"\n'},
        "cupti": {"include/cupti.h": "#include <cuda.h>\n", "lib/libcupti.so": version},
    }.get(part.removesuffix("-dev"), {f"bin/{part}": "#!/bin/sh\n"})


def _archives_of_3_1() -> dict[str, dict[str, str]]:
    archives = {"github.com/pybind/pybind11/archive/refs/tags/v2.11.1.tar.gz": {"pybind11-2.11.1/include/x.h": ""}}
    for part in ("nvcc", "cuobjdump", "nvdisasm", "cudart-dev", "cupti"):
        name = f"anaconda.org/nvidia/cuda-{part}/12.4.99/download/linux-64/cuda-{part}-12.4.99-0.tar.bz2"
        archives[name] = {"info/index.json": "{}", **_nvidias(part, "12.4.99")}
    return archives


def _archives_of_3_8() -> dict[str, dict[str, str]]:
    archives = {}
    for key, version in PINS_OF_3_8.items():
        tool = key.removesuffix("-blackwell")
        part = {"ptxas": "nvcc", "cudacrt": "crt"}.get(tool, tool)
        top = f"cuda_{part}-linux-x86_64-{version}-archive"
        name = f"developer.download.nvidia.com/compute/cuda/redist/cuda_{part}/linux-x86_64/{top}.tar.xz"
        archives[name] = {f"{top}/{path}": text for path, text in _nvidias(part, version).items()}
    return archives


def _packed(files: dict[str, str], kind: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder, "tree"), files)
        for program in Path(folder).glob("**/bin/*"):
            program.chmod(0o755)
        return Path(shutil.make_archive(f"{folder}/archive", kind, f"{folder}/tree")).read_bytes()
