"""A stack on this machine, inside a test's own folder."""

import os
import shlex
from pathlib import Path

from support.commands import execute


def in_prefix(prefix: Path, command: str, **options) -> str:
    """The output of a command that runs after the env.sh of `prefix` is sourced."""
    return execute("sh", "-ec", f". {shlex.quote(str(prefix))}/gpufleet/env.sh; {command}", **options).strip()


def snapshot(*folders: Path) -> dict[Path, tuple]:
    """Mode, size and link target of every entry below `folders`, without what each run adds to."""
    return {
        path: (path.lstat().st_mode, path.is_file() and path.lstat().st_size, path.is_symlink() and os.readlink(path))
        for folder in folders
        for path in folder.rglob("*")
        if not {"logs", "__pycache__", "ledger.json"} & set(path.relative_to(folder).parts)
    }
