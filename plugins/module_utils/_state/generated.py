"""The files that make a stack usable: env.sh, modulefiles, and the system's profile and loader entries."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Collection

from .._base.files import read_text, sha256_data
from .._base.prefix import SYSTEM_PREFIX, Prefix
from .exports import MARK, Exports
from .receipts import Receipt, public_path


def source_line(prefix: Prefix) -> str:
    script = shlex.quote(str(prefix.env_script))
    return f"if [ -r {script} ]; then . {script}; fi"


def system_files(prefix: Prefix) -> tuple[Path, Path]:
    """The profile entry, and the loader entry, which sorts first so that our libraries win."""
    name = "gpufleet" if str(prefix.path) == SYSTEM_PREFIX else f"gpufleet-{sha256_data(str(prefix.path))[:8]}"
    return Path(f"/etc/profile.d/{name}.sh"), Path(f"/etc/ld.so.conf.d/00-{name}.conf")


def outdated(prefix: Prefix, receipts: Collection[Receipt], system_wide: bool) -> dict[Path, str | None]:
    """Each generated file that is not as it should be, with its right text, or None if it should not exist."""
    return {path: text for path, text in _contents(prefix, receipts, system_wide).items() if read_text(path) != text}


def _contents(prefix: Prefix, receipts: Collection[Receipt], system_wide: bool) -> dict[Path, str | None]:
    stack = Exports.of_stack(prefix, receipts)
    contents: dict[Path, str | None] = {
        path: None
        for path in (*prefix.modulefiles.glob("*/*"), *system_files(prefix))
        if MARK in (read_text(path) or "")
    }
    contents[prefix.env_script] = stack.shell_script()
    contents[prefix.modulefiles / "gpufleet"] = stack.modulefile(f"The stack in {prefix.path}", "gpufleet")
    for receipt in receipts:
        if receipt.in_store:
            exports = Exports([(receipt, public_path(prefix, receipt))])
            text = exports.modulefile(f"{receipt.component} {receipt.version}", receipt.component)
            contents[prefix.modulefiles / receipt.component / receipt.version] = text
    if system_wide and receipts:
        profile, loader = system_files(prefix)
        contents[profile] = f"{MARK}\n{source_line(prefix)}\n"
        contents[loader] = "\n".join([MARK, *stack.search_paths.get("LD_LIBRARY_PATH", []), ""])
    return contents
