"""Real conda environments, as users have them, and channels of tiny packages."""

import hashlib
import io
import json
import tarfile
from collections.abc import Iterable
from pathlib import Path

from support import tiers
from support.cache import cached
from support.commands import execute, program

# An environment cannot be moved, so a host gets it at the path where it was made.
WITH_MPICH = ("python=3.10", "pip", "mpich=4", "mpi4py=3.1", "sysroot_linux-64=2.17")


def create(prefix: Path, *packages: str) -> None:
    options = ("--yes", "--quiet", "--override-channels", "--channel=conda-forge", f"--prefix={prefix}")
    execute(program("micromamba"), "create", *options, *packages)


def environment(name: str, packages: tuple[str, ...]) -> Path:
    def fill(folder: Path) -> None:
        folder.rmdir()
        create(folder, *packages)

    tiers.require("conda", "conda-forge's packages")
    return cached(f"conda-{name}", fill)


def write_channel(folder: Path, name: str, versions: Iterable[str], content: bytes = b"") -> None:
    """A channel with one package, whose file `version` says which it is."""
    records = {}
    (folder / "noarch").mkdir(parents=True)
    for version in versions:
        index = {
            "name": name,
            "version": version,
            "build": "h1_0",
            "build_number": 0,
            "depends": [],
            "subdir": "noarch",
        }
        files = {"info/index.json": json.dumps(index).encode(), "info/files": b"version\ncontent\n"}
        path = folder / "noarch" / f"{name}-{version}-h1_0.tar.bz2"
        with tarfile.open(path, "w:bz2") as archive:
            for member, data in (files | {"version": version.encode(), "content": content}).items():
                entry = tarfile.TarInfo(member)
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
        records[path.name] = index | {"size": path.stat().st_size, "md5": hashlib.md5(path.read_bytes()).hexdigest()}
    (folder / "noarch/repodata.json").write_text(json.dumps({"packages": records}))


def mount_writable(host, folder: Path) -> None:
    """Lets a host, which has `folder` bound at /mnt/conda, change its own copy of it."""
    host.run(
        f"mkdir -p {folder} /run/conda && mount -t tmpfs tmpfs /run/conda && mkdir /run/conda/upper /run/conda/work"
    )
    host.run(
        f"mount -t overlay -o lowerdir=/mnt/conda,upperdir=/run/conda/upper,workdir=/run/conda/work overlay {folder}"
    )
