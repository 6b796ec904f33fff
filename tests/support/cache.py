"""Folders that are slow to build, kept between test runs."""

import fcntl
import os
import shutil
from collections.abc import Callable
from pathlib import Path

# Chosen at import, since some tests replace the environment.
# Test hosts mount root's cache, and their users must be able to reach it.
_PARENT = "/var/tmp" if os.geteuid() == 0 else os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
_ROOT = Path(os.environ.get("GPUFLEET_TEST_CACHE") or Path(_PARENT, "gpufleet-tests")).resolve()


def cache_root() -> Path:
    _ROOT.mkdir(parents=True, exist_ok=True)
    return _ROOT


def cached(name: str, build: Callable[[Path], object]) -> Path:
    """Return the folder `name`, which `build` fills once. Put whatever changes its content into `name`."""
    root = cache_root()
    folder = root / name
    marker = root / f"{name}.complete"
    with (root / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (marker.exists() and folder.is_dir()):
            marker.unlink(missing_ok=True)
            if folder.exists():
                shutil.rmtree(folder)
            folder.mkdir()
            build(folder)
            marker.touch()
    return folder
