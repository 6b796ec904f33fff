"""The work of the module wheel_info."""

from __future__ import annotations

import os

from .._base import options
from .._base.prefix import host_path
from .._inspect import report
from .._inspect import requirement as _requirement
from .._runtime.call import Result
from .._runtime.session import Session
from .._tools import pip

OPTIONS: options.Options = {
    **options.HOST,
    **options.NETWORK,
    "path": {"type": "str", "aliases": ["src"]},
    "remote_src": {"type": "bool", "default": False},
    "requirement": {"type": "str"},
    "python_version": options.VERSION,
    "gpu": {"type": "str"},
    "driver_version": options.VERSION,
}


def on_host(session: Session) -> Result:
    params = session.params
    if params["path"]:
        return {"report": report.inspect(str(host_path(params["path"])))}
    requirement = params["requirement"]
    with session.scratch() as folder:
        arguments = _requirement.download_arguments(requirement, str(folder), params["python_version"])
        done = pip.run(session, pip.any_python(session), arguments, f"Fetching {requirement}", check=False)
        wheels = os.listdir(folder)
        if done.status or not wheels:
            raise _requirement.unavailable(requirement, done.output)
        return {"report": {**report.inspect(str(folder / wheels[0])), "file": wheels[0], "requirement": requirement}}
