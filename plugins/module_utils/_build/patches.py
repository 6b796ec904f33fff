"""A build's patches."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Mapping

from .._base.errors import StackError
from .._base.files import read_text, write_text
from .._base.prefix import host_path
from .._base.process import Completed
from .._runtime.session import Session
from .git import without_repository
from .spec import Spec


def texts(spec: Spec) -> list[str]:
    found = []
    for each in spec.patches:
        text = each["text"] if "text" in each else read_text(host_path(each["name"]))
        if text is None:
            raise StackError("source-missing", f"This host has no patch {each['name']}.", "Correct patches.")
        found.append(text)
    return found


def apply(session: Session, spec: Spec, root: Path) -> None:
    """Applies each patch that is not applied yet. One that does not fit changes nothing."""
    env = {**without_repository(session.stack_env()), "GIT_CEILING_DIRECTORIES": str(root.parent)}
    for each, text in zip(spec.patches, texts(spec)):
        with session.scratch() as scratch:
            file = scratch / os.path.basename(each["name"])
            write_text(file, text, durable=False)
            complaint = _apply_once(session, file, root, env)
        if complaint is not None:
            message = f"The patch {each['name']} does not fit {spec.source}: {' '.join(complaint.split())[-300:]}"
            raise StackError("patch-failed", message, "Make it anew from this source, with git diff.")


def _apply_once(session: Session, file: Path, root: Path, env: Mapping[str, str]) -> str | None:
    """What the tool says if the patch neither fits nor is there already."""
    if session.which("patch", env):
        # An exact fit is looked for first: with fuzz, a block that is added to a file's end may fit twice.
        command, trial = ["patch", "-p1", "--force", "--no-backup-if-mismatch", f"--input={file}"], "--dry-run"
        tolerances = [["--fuzz=0"], []]
    else:
        command, trial, tolerances = ["git", "apply", str(file)], "--check", [[]]

    def run(*options: str, check: bool = False) -> Completed:
        return session.run([*command, *options], f"Applying {file.name}", env=env, cwd=root, check=check)

    for tolerance in tolerances:
        forward = run(trial, *tolerance)
        if forward.status == 0:
            run(*tolerance, check=True)
        if forward.status == 0 or run(trial, "--reverse", *tolerance).status == 0:
            return None
    return forward.output
