"""Has the controller choose Python packages, and gets their files like any other download."""

from __future__ import annotations

import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterable, NamedTuple, TypedDict, cast

from .._base.errors import StackError
from .._base.files import read_text, sha256_data, write_text
from .._base.process import query
from .._base.redact import redact_text
from .._facts.distributions import name_of
from .._net import index
from .._net.download import checksum_error, file_name
from .._runtime import artifacts
from .._runtime.session import Session
from .._state.python_packages import Origin
from . import requirements

_DOWNLOADS_AT_ONCE = 4


class ForBuild(TypedDict):
    """Where a build's venv gets its packages, besides the host's own indexes."""

    as_of: str
    indexes: list[str]
    links: list[str]
    pre: bool


class Asked(TypedDict, total=False):
    need: int
    """Which of the step's needs, by default the first."""
    python: str
    """The interpreter that they go into. Without one they are only unpacked."""
    requirements: list[str]
    """In place of the need's."""
    constraints: list[str]
    provided: list[str]
    """Packages that come from elsewhere."""
    again: bool
    """These very releases are wanted, though they are installed."""
    build: ForBuild
    """In place of a need."""


class Offered(TypedDict):
    name: str
    version: str
    artifact: str


class Offer(TypedDict):
    files: list[Offered]
    left: list[str] | None
    """The packages that this host's pip has to fetch. None for all of them."""
    constraints: list[str]
    hashes: dict[str, list[str]]
    is_hashed: bool
    """Whether pip can demand a hash of every file."""
    variables: dict[str, str]
    """For that pip."""
    network: dict[str, str]
    """pip's settings that downloads must keep to."""
    as_of: str
    """In a run from a bundle, the day whose releases count."""


class PackageFile(NamedTuple):
    name: str
    version: str
    path: Path
    origin: Origin


class Supply(NamedTuple):
    files: list[PackageFile]
    offer: Offer

    def rest(self, asked: Iterable[str]) -> list[str]:
        """What is left to the host's pip, of these and of their dependencies."""
        left = self.offer["left"]
        own = [text for text in asked if left is None or name_of(text) in left]
        return [*own, *(name for name in left or () if name not in map(name_of, own))]

    def pip_variables(self, session: Session) -> dict[str, str]:
        """For a pip that is asked for all of the need. It gets no index if these files are enough."""
        if self.offer["left"] != []:
            return self.offer["variables"]
        return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": folder_of(session, self.files).as_uri()}

    def pip_options(self, session: Session, python: str = "") -> list[str]:
        """What holds the host's pip to the declaration, for what is left to it. `python` is where that goes."""
        hashes = self.offer["hashes"] if self.offer["is_hashed"] and self.offer["left"] is None else {}
        day = self.offer["as_of"]
        lines = [*self.offer["constraints"], *(_bundled_limits(session, python, day) if day and python else ())]
        hashed = [line + "".join(f" --hash=sha256:{each}" for each in hashes.get(name_of(line), ())) for line in lines]
        path = session.temporary / f"constraints-{sha256_data(hashed)[:8]}.txt"
        write_text(path, "\n".join(hashed), 0o600, durable=False)
        return [f"--constraint={path}"] if lines else []


def limits_file(day: str) -> str:
    """Among a bundle's wheels, the constraints that keep to those which were chosen as of that day."""
    return f"as-of-{day}.txt"


def _bundled_limits(session: Session, python: str, day: str) -> list[str]:
    folder, present = session.call["bundled"].get("pip"), requirements.installed(python, session.env)
    lines = (read_text(Path(folder, limits_file(day))) or "").splitlines() if folder else []
    return [line for line in lines if name_of(line) not in present]


def fetch(session: Session, asked: Asked) -> Supply:
    """The call ends here until the controller has answered, so ask before changing anything."""
    request = {
        "kind": "packages",
        "cache": str(artifacts.downloads(session).folder),
        "machine": os.uname().machine,
        **asked,
    }
    artifacts.downloads(session).incoming.mkdir(parents=True, exist_ok=True)
    offer = cast(Offer, session.ask_controller(request)["payload"])
    session.env.update(index.environment({}, offer["network"]))

    def obtain(each: Offered) -> PackageFile:
        file, url = artifacts.obtain(session, each["artifact"]), session.call["artifacts"][each["artifact"]][0]
        allowed = offer["hashes"].get(each["name"])
        if allowed and file.sha256 not in allowed:
            raise checksum_error(url, allowed[0], file.sha256)
        return PackageFile(each["name"], each["version"], file.path, {"url": redact_text(url), "sha256": file.sha256})

    try:
        with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
            return Supply(list(pool.map(obtain, offer["files"])), offer)
    except StackError as error:
        if error.id != "network-failure":
            raise
        session.log.note(f"{error.message} pip may know a way.")
        return Supply([], {**offer, "left": None})


def folder_of(session: Session, files: Iterable[PackageFile]) -> Path:
    """For `--find-links`. An installer that is given a file's path would record that as where the package came from."""
    folder = Path(tempfile.mkdtemp(dir=session.env["TMPDIR"]))
    for file in files:
        os.symlink(file.path, folder / file_name(file.origin["url"]))
    return folder


def uv(session: Session) -> Path | None:
    """The controller's, if it runs on this host."""
    if "uv" not in session.call["artifacts"]:
        return None
    program = Path(shutil.copyfile(artifacts.obtain(session, "uv").path, Path(session.env["TMPDIR"], "uv")))
    program.chmod(0o755)
    return None if query([program, "--version"], session.env).status else program
