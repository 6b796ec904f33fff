"""Gets a toolkit's or a library's files from wheels, without installing those into any Python."""

from __future__ import annotations

from pathlib import Path
from typing import Sequence

from .._base import archives
from .._base.files import remove
from .._base.process import Completed
from .._runtime.session import Session
from . import pip, supplies


def unpack(
    session: Session, requirements: Sequence[str], inner: str, folder: Path, options: Sequence[str] = ()
) -> Completed:
    """Gets the wheels of the step's first need, and merges each folder of theirs that matches `inner` into `folder`."""
    staging, supply = folder / ".gpufleet-pip", supplies.fetch(session, {})
    env = {**session.env, **supply.pip_variables(session)}
    arguments = ["install", "--only-binary=:all:", "--no-compile", "--target", str(staging), *options]
    arguments += [*supply.pip_options(session), *requirements]
    done = pip.run(session, pip.any_python(session), arguments, f"Fetching {', '.join(requirements)} with pip", env)
    for match in sorted(staging.glob(inner)):
        if match.is_dir():
            archives.merge(match, folder)
    remove(staging)
    return done
