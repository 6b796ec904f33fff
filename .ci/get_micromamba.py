"""Copies conda-forge's micromamba to the path given. py-rattler, a conda client that pip can install, fetches it."""

import asyncio
import shutil
import sys
import tempfile
from pathlib import Path

import rattler


async def main(target: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        cache, prefix = Path(scratch, "cache"), Path(scratch, "prefix")
        records = await rattler.solve(
            ["conda-forge"],
            ["micromamba=2.9"],
            gateway=rattler.Gateway(cache_dir=cache),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=cache, show_progress=False)
        shutil.copy(prefix / "bin/micromamba", target)


asyncio.run(main(Path(sys.argv[1])))
