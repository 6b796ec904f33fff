"""NVIDIA's real compiler, packed as the vendor ships it: a runfile, and redistributable archives."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from support import conda, tiers
from support.cache import cached
from support.commands import execute
from support.roots import write_files

SCRIPTS = Path(__file__).parent / "scripts"
LAYOUT_REVISION = 2  # raise it when a change here alters what is cached
CONDA_PACKAGES = (
    "cuda-version=12.6",
    "cuda-nvcc-tools=12.6.85",
    "cuda-nvcc-dev_linux-64",
    "cuda-nvvm-impl",
    "cuda-crt-tools",
    "cuda-cudart-dev",
    "cuda-cudart-static",
    "cuda-driver-dev",
    "cuda-cccl",
    "cuda-cuobjdump",
)
TARGET = "targets/x86_64-linux"
BUNDLED_DRIVERS = {"12.6.0": "560.28.03", "12.6.1": "560.35.03", "12.6.2": "560.35.03"}
DEFAULT_DRIVER = "560.35.05"
# Large, and not needed to compile and link.
LEFT_OUT = re.compile(r"libnvptxcompiler_static|libnvvm\.so")


class Component(NamedTuple):
    title: str
    version: str
    conda_prefixes: tuple[str, ...] = ()


COMPONENTS = {
    "cuda_cccl": Component("CXX Core Compute Libraries", "12.6.77", ("cuda-cccl",)),
    "cuda_cudart": Component("CUDA Runtime (cudart)", "12.6.77", ("cuda-cudart", "cuda-driver")),
    "cuda_cuobjdump": Component("cuobjdump", "12.6.77", ("cuda-cuobjdump",)),
    "cuda_nvcc": Component("CUDA NVCC", "12.6.85", ("cuda-nvcc", "cuda-nvvm", "cuda-crt")),
}
COMPONENTS_WITHOUT_ARCHIVES = {
    "nsight_systems": Component("Nsight Systems", "2024.5.1.113"),
    "nvidia_driver": Component("NVIDIA Linux Driver", DEFAULT_DRIVER),
}


class Artifact(NamedTuple):
    path: Path
    sha256: str


def conda_toolkit() -> Path:
    return conda.environment(f"cuda-{_digest(*CONDA_PACKAGES)}", CONDA_PACKAGES)


def runfile_tree() -> Path:
    """The toolkit as the runfile installs it, less version.json. Copy it before changing it."""

    def assemble(tree: Path) -> None:
        places = {"include": f"{TARGET}/include", "lib": f"{TARGET}/lib", "pkg-config": "pkgconfig"}
        for name in COMPONENTS:
            for part in _component_tree(name).iterdir():
                if part.is_dir():
                    shutil.copytree(part, tree / places.get(part.name, part.name), symlinks=True, dirs_exist_ok=True)
        shutil.copy(conda_toolkit() / "LICENSE", tree / "EULA.txt")
        (tree / TARGET / "lib/libnvrtc_static.a").write_text("!<arch>\n")
        (tree / "include").symlink_to(f"{TARGET}/include")
        (tree / "lib64").symlink_to(f"{TARGET}/lib")

    return cached(_cache_name("tree"), assemble)


def runfile(version: str = "12.6.3", *, pause: bool = False, broken: bool = False, failing: bool = False) -> Artifact:
    """A stand-in runfile. `version` sets its name, default folder and version.json; nvcc is always 12.6.85.

    pause: with bin/ copied, it creates /tmp/installer-paused and waits while /tmp/hold-installer exists.
    broken: it exits 0, but nvcc cannot compile.
    failing: it exits 1 with bin/ copied, and only its log says why.
    """
    name = f"cuda_{version}_{BUNDLED_DRIVERS.get(version, DEFAULT_DRIVER)}_linux.run"
    header = (SCRIPTS / "runfile-header.sh").read_text()
    header = header.replace("@ARCHIVE_LINE@", str(header.count("\n") + 1))
    variants = {"pause": pause, "broken": broken, "failing": failing}
    settings = {"release": ".".join(version.split(".")[:2])} | {key: "yes" * on for key, on in variants.items()}
    versions = {"cuda": Component("CUDA SDK", version)} | COMPONENTS
    files = {
        "cuda-installer": (SCRIPTS / "cuda-installer.sh").read_text(),
        "settings": "".join(f"{key}={value}\n" for key, value in settings.items()),
        "builds/version.json": json.dumps(
            {key: {"name": part.title, "version": part.version} for key, part in versions.items()}, indent=3
        ),
    }

    def pack(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            write_files(Path(scratch), files)
            Path(scratch, "cuda-installer").chmod(0o755)
            execute("tar", "-czf", "own.tar.gz", *files, cwd=scratch)
            content = header.encode() + Path(scratch, "own.tar.gz").read_bytes() + _toolkit_archive().read_bytes()
        (folder / name).write_bytes(content)
        (folder / "sha256").write_text(hashlib.sha256(content).hexdigest())

    folder = cached(_cache_name(f"runfile-{version}-{_digest(header, *files.values())}"), pack)
    return Artifact(folder / name, (folder / "sha256").read_text())


def redist(version: str = "12.6.3") -> Path:
    """A folder laid out as the vendor's cuda/redist/."""

    def publish(folder: Path) -> None:
        manifest = {"release_date": "2024-11-20", "release_label": version, "release_product": "cuda"}
        for name, component in (COMPONENTS | COMPONENTS_WITHOUT_ARCHIVES).items():
            relative_path = f"{name}/linux-x86_64/{_archive_stem(name, component)}.tar.xz"
            content = name.encode()
            if name in COMPONENTS:
                (folder / relative_path).parent.mkdir(parents=True)
                os.link(_component_archive(name), folder / relative_path)
                content = (folder / relative_path).read_bytes()
            manifest[name] = {
                "name": component.title,
                "license": "CUDA Toolkit",
                "license_path": f"{name}/LICENSE.txt",
                "version": component.version,
                "linux-x86_64": {
                    "relative_path": relative_path,
                    "sha256": hashlib.sha256(content).hexdigest(),
                    "md5": hashlib.md5(content).hexdigest(),
                    "size": str(len(content)),
                },
            }
        (folder / f"redistrib_{version}.json").write_text(json.dumps(manifest, indent=4))

    return cached(_cache_name(f"redist-{version}"), publish)


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:8]


def _cache_name(name: str) -> str:
    tiers.require("conda", "CUDA 12.6 from conda-forge")
    return f"cuda-{name}-{_digest(str(LAYOUT_REVISION), *CONDA_PACKAGES)}"


def _archive_stem(name: str, component: Component) -> str:
    return f"{name}-linux-x86_64-{component.version}-archive"


def _toolkit_archive() -> Path:
    def pack(folder: Path) -> None:
        # S: the targets of symbolic links keep their names.
        options = ("--use-compress-program=gzip -1", "--transform=s,^[.],builds,S")
        execute("tar", "-cf", folder / "toolkit.tar.gz", *options, "-C", runfile_tree(), ".")

    return cached(_cache_name("payload"), pack) / "toolkit.tar.gz"


def _component_archive(name: str) -> Path:
    def pack(folder: Path) -> None:
        stem = _archive_stem(name, COMPONENTS[name])
        options = ("--use-compress-program=xz -0 -T0", f"--transform=s,^[.],{stem},S")
        execute("tar", "-cf", folder / "archive.tar.xz", *options, "-C", _component_tree(name), ".")

    return cached(_cache_name(f"archive-{name}"), pack) / "archive.tar.xz"


def _component_tree(name: str) -> Path:
    """One component as the vendor's archive holds it: conda-forge's repackaging, undone."""

    def collect(tree: Path) -> None:
        toolkit = conda_toolkit()
        for record in (toolkit / "conda-meta").glob("*.json"):
            if record.name.startswith(COMPONENTS[name].conda_prefixes):
                for path in json.loads(record.read_text())["files"]:
                    if place := _vendor_path(path):
                        (tree / place).parent.mkdir(parents=True, exist_ok=True)
                        shutil.copy2(toolkit / path, tree / place, follow_symlinks=False)
        shutil.copy(toolkit / "LICENSE", tree)
        for file in tree.glob("pkg-config/*.pc"):
            file.write_text(file.read_text().replace(str(toolkit), "/usr/local/cuda-12.6"))
        if (profile := tree / "bin/nvcc.profile").exists():
            profile.write_text(_vendor_profile(profile.read_text()))

    return cached(_cache_name(f"files-{name}"), collect)


def _vendor_path(conda_path: str) -> str | None:
    if LEFT_OUT.search(conda_path):
        return None
    if conda_path.startswith((f"{TARGET}/include/", f"{TARGET}/lib/")):
        return conda_path.removeprefix(f"{TARGET}/")
    if conda_path.startswith("lib/pkgconfig/"):
        return conda_path.replace("lib/pkgconfig", "pkg-config")
    return conda_path if conda_path.startswith(("bin/", "nvvm/")) else None


def _vendor_profile(conda_profile: str) -> str:
    """The vendor's nvcc looks in targets/*/lib if there is one and otherwise in lib64, never in lib."""
    profile = conda_profile.replace("$(_HERE_)/../$(_TARGET_DIR_)", "$(_HERE_)/..")
    profile = profile.replace("-I$(TOP)/", "-I$(TOP)/$(_TARGET_DIR_)/")
    profile = profile.replace("-L$(TOP)/lib", "-L$(TOP)/$(_TARGET_DIR_)/lib$(_TARGET_SIZE_)")
    return re.sub(r"(?m)^(PATH +\+= ).*", r"\1$(CICC_PATH):$(_HERE_):", profile)
