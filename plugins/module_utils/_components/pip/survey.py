"""What pip would work from in an environment of this host, so that the controller can resolve as it would."""

from __future__ import annotations

import email.parser
import os
import sys
from typing import Mapping, Sequence, TypedDict

from ..._base.errors import StackError, from_os_error
from ..._base.files import read_text
from ..._base.options import Args
from ..._base.prefix import Prefix
from ..._base.process import query
from ..._facts import distributions, site_environment
from ..._net import network
from ..._net.pip_settings import NAMES, local_path, pip_settings
from ..._runtime.call import Result
from ..._runtime.session import Session
from ..._state import pip_receipt
from ..._state.exports import Exports
from ..._state.receipts import is_active, read_all

_MORE_NAMES = ("constraint", "pre", "trusted-host")


class Installed(TypedDict):
    version: str
    requires: list[str]


class Survey(TypedDict):
    settings: dict[str, str]
    constraints: list[str]
    """The lines of the files that the settings name."""
    pins: list[str]
    """The stack's own constraints."""
    installed: dict[str, Installed]
    folders: dict[str, list[str]]
    """The names in each index or place of links that is a folder on this host."""


class Question(TypedDict):
    python: str | None
    """None for an environment that is yet to be made."""
    variables: dict[str, str]
    """Those of the step, which go over the host's."""
    extra_indexes: list[str]


class Payload(TypedDict):
    questions: list[Question]


def run(session: Session) -> Result:
    try:
        return {"surveys": _survey_all(session.params, session.payload(Payload)["questions"])}
    except StackError as error:
        return {"error": error.to_dict()}
    except OSError as error:
        return {"error": from_os_error(error).to_dict()}


def _survey_all(params: Args, questions: Sequence[Question]) -> list[Survey]:
    prefix = Prefix(params["prefix"])
    receipts = [each for each in read_all(prefix).values() if is_active(prefix, each)]
    env = site_environment.load(os.environ, params["environment_scripts"], params["environment_modules"])
    env = Exports.of_stack(prefix, receipts).applied_to(network.environment(env, params, None, prefix.home))
    pins = pip_receipt.constraints(prefix)
    pins += (read_text(prefix.vendor_constraints) or "").split()
    return [_survey(each, env, pins) for each in questions]


def listing(place: str) -> list[str] | None:
    """None for an address that is no path."""
    path = local_path(place)
    if not path:
        return None
    return sorted(os.listdir(path)) if os.path.isdir(path) and os.access(path, os.R_OK) else []


def _survey(question: Question, base: Mapping[str, str], pins: list[str]) -> Survey:
    python, env = question["python"], {**base, **question["variables"]}
    if question["extra_indexes"]:
        env["PIP_EXTRA_INDEX_URL"] = " ".join([*env.get("PIP_EXTRA_INDEX_URL", "").split(), *question["extra_indexes"]])
    settings = pip_settings(python or sys.executable, env, (*NAMES, *_MORE_NAMES))
    files = filter(None, map(local_path, settings.get("constraint", "").split()))
    places = " ".join(settings.get(name, "") for name in ("index-url", "extra-index-url", "find-links")).split()
    return {
        "settings": settings,
        "constraints": [line for file in files for line in (read_text(file) or "").splitlines()],
        "pins": pins,
        "installed": _installed(python, env) if python else {},
        "folders": {place: names for place, names in zip(places, map(listing, places)) if names is not None},
    }


def _installed(python: str, env: Mapping[str, str]) -> dict[str, Installed]:
    found: dict[str, Installed] = {}
    for folder in reversed(
        query([python, "-I", "-c", "import sys; print(*sys.path, sep='\\n')"], env).output.splitlines()
    ):
        for name, each in distributions.installed(folder).items():
            metadata = email.parser.HeaderParser().parsestr(read_text(each.folder / "METADATA") or "")
            found[name] = {"version": each.version, "requires": list(map(str, metadata.get_all("Requires-Dist", ())))}
    return found
