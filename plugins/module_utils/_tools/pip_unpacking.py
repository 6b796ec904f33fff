"""Gets a toolkit's or a library's files from wheels, without installing those into any Python."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from .._base import archives
from .._base.files import remove
from .._base.process import Completed
from .._runtime.session import Session
from . import pip


def unpack(
    session: Session, requirements: Sequence[str], inner: str, folder: Path, options: Sequence[str] = ()
) -> Completed:
    """Gets wheels, and merges each folder of theirs that matches the pattern `inner` into `folder`."""
    staging = folder / ".gpufleet-pip"
    arguments = ["install", "--only-binary=:all:", "--no-compile", "--target", staging, *options, *requirements]
    done = pip.run(
        session, pip.any_python(session), list(map(str, arguments)), f"Fetching {', '.join(requirements)} with pip"
    )
    for match in sorted(staging.glob(inner)):
        if match.is_dir():
            archives.merge(match, folder)
    remove(staging)
    return done
