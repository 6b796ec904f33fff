"""One line in a user's shell start-up files that activates the stack."""

from __future__ import annotations

from pathlib import Path

from .._base.files import read_text
from .._base.prefix import Prefix, host_path
from .generated import source_line


def outdated(prefix: Prefix, enabled: bool) -> dict[Path, str]:
    """Each start-up file that has to change, with its new text."""
    line = f"{source_line(prefix)}  # gpufleet"
    changes = {}
    for path in _startup_files():
        before = read_text(path) or ""
        lines = before.split("\n")
        if lines.count(line) != int(enabled):
            others = "\n".join(other for other in lines if other != line)
            separator = "\n" if others and not others.endswith("\n") else ""
            changes[path.resolve()] = f"{others}{separator}{line}\n" if enabled else others
    return changes


def _startup_files() -> list[Path]:
    # A login bash reads only the first of these three that exists.
    profiles = [host_path(f"~/{name}") for name in (".bash_profile", ".bash_login", ".profile")]
    files = [next((path for path in profiles if path.exists()), profiles[-1]), host_path("~/.bashrc")]
    return files + [path for path in [host_path("~/.zshrc")] if path.exists()]
