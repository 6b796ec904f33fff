"""An archive in NCCL's layout whose library only tells its version: the cheapest thing that a stack can switch."""

import tarfile
from pathlib import Path

from support.commands import execute
from support.roots import write_files


def declaration(folder: Path, version: str) -> dict:
    """The variable that installs it. The archive is made in `folder`."""
    major, minor, patch = map(int, version.split("."))
    stem = f"nccl_{version}-1+cuda12.6_x86_64"
    tree, archive = folder / stem, folder / f"{stem}.txz"
    if not archive.exists():
        macros = f"#define NCCL_MAJOR {major}\n#define NCCL_MINOR {minor}\n#define NCCL_PATCH {patch}\n"
        code = major * 10000 + minor * 100 + patch
        files = {
            "include/nccl.h": macros + 'extern "C" int ncclGetVersion(int *version);\n',
            "lib/version.c": f"int ncclGetVersion(int *version) {{ *version = {code}; return 0; }}\n",
        }
        write_files(tree, files)
        execute(
            "cc", "-shared", "-fPIC", "-Wl,-soname,libnccl.so.2", "version.c", "-o", "libnccl.so.2", cwd=tree / "lib"
        )
        (tree / "lib/libnccl.so").symlink_to("libnccl.so.2")
        (tree / "lib/version.c").unlink()
        with tarfile.open(archive, "w:xz") as packed:
            packed.add(tree, stem)
    return {"gpufleet_libraries": {"nccl": {"version": version, "src": str(archive)}}}
