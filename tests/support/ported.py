"""The miniatures of tests/fixtures/ported, and a mirror of what they fetch."""

import hashlib
import shutil
from pathlib import Path

from support.roots import write_files
from support.servers import FileServer, GitServer, make_repository

FOLDER = Path(__file__).parents[1] / "fixtures" / "ported"
# As in Triton Server's at r22.12, which older compilers' <string> let get away with it.
_COMMON = {
    "CMakeLists.txt": "add_library(triton_common STATIC table.cc)\n",
    "table.cc": "std::uint32_t width;\n",
}
_PADDLES_ARCHIVES = (
    "lapack_lnx_v3.10.0.20210628.tar.gz",
    "csrmm_mklml_lnx_2019.0.5.tgz",
    "externalErrorMsg_20210928.tar.gz",
)


def project(name: str | None = None) -> dict[str, bytes]:
    """Its files, with those that all of them share."""
    own = [path for path in (FOLDER / name).rglob("*") if path.is_file()] if name else []
    files = {str(path.relative_to(FOLDER / name)): path.read_bytes() for path in own if "__pycache__" not in path.parts}
    return files | {shared: (FOLDER / shared).read_bytes() for shared in ("kernel.cu", "pack.py")}


def write_project(folder: Path, name: str | None = None, **more: str) -> str:
    for path, data in (project(name) | {path: text.encode() for path, text in more.items()}).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    return str(folder)


class Origins:
    """Each miniature under its original's address and tag, with all that it fetches."""

    def __init__(self, git: GitServer, files: FileServer):
        self._git, self._files = git.folder, files.folder
        self.mirrors = {
            "https://github.com/abseil/": f"{files.url}/",
            "https://github.com/": f"{git.url}/",
            "https://gitlab.com/": f"{git.url}/",
            **{f"{scheme}://paddlepaddledeps.bj.bcebos.com/": f"{files.url}/" for scheme in ("http", "https")},
        }

    def add_lmdeploy(self) -> None:
        cutlass = make_repository(self._git / "NVIDIA/cutlass.git", {"README": ""})
        for name, files in {"common": _COMMON, "core": {"README": ""}, "backend": {"README": ""}}.items():
            make_repository(self._git / f"triton-inference-server/{name}.git", files, ["r22.12"])
        make_repository(self._git / "InternLM/lmdeploy.git", _pinned("lmdeploy", CUTLASS=cutlass), ["v0.3.0"])

    def add_onnxruntime(self) -> None:
        eigen = make_repository(self._git / "libeigen/eigen.git", {"README": ""})
        sha1 = hashlib.sha1(self._archive("zip", "abseil-cpp/archive/refs/tags/20240722.0.zip")).hexdigest()
        files = _pinned("onnxruntime", EIGEN=eigen, SHA1=sha1)
        make_repository(self._git / "microsoft/onnxruntime.git", files, ["v1.21.0"])

    def add_paddle(self) -> None:
        """It has no OpenVINO to give."""
        make_repository(self._git / "ziyoujiyi/gloo.git", {"version": "3"}, ["v0.0.3"])
        gloo = make_repository(self._git / "ziyoujiyi/gloo.git", {"version": "4"})
        submodules = {
            "third_party/gloo": ("https://github.com/ziyoujiyi/gloo.git", gloo),
            "third_party/openvino": ("https://github.com/openvinotoolkit/openvino.git", gloo),
        }
        files = _pinned("paddle", MD5=hashlib.md5(self._archive("gztar", *_PADDLES_ARCHIVES)).hexdigest())
        make_repository(self._git / "PaddlePaddle/Paddle.git", files, ["v3.0.0"], submodules)

    def add_bitsandbytes(self) -> None:
        make_repository(self._git / "bitsandbytes-foundation/bitsandbytes.git", project("bitsandbytes"), ["0.48.1"])

    def _archive(self, kind: str, *names: str) -> bytes:
        write_files(self._files / "tree", {"top/README": ""})
        data = Path(shutil.make_archive(str(self._files / "packed"), kind, self._files / "tree")).read_bytes()
        for name in names:
            (self._files / name).parent.mkdir(parents=True, exist_ok=True)
            (self._files / name).write_bytes(data)
        return data


def _pinned(name: str, **pins: str) -> dict[str, bytes]:
    files = project(name)
    for key, pin in pins.items():
        files = {path: data.replace(f"@{key}@".encode(), pin.encode()) for path, data in files.items()}
    return files
