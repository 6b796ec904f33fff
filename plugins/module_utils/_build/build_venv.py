"""The venv that a build runs in. Unlike pip's, it keeps its path, so that ccache and ninja know its headers again."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Iterable, Mapping, Sequence

from .._base.files import locked, read_document, remove, sha256_data, write_link, write_text
from .._base.process import query
from .._base.redact import MASK, redact_text
from .._facts import distributions
from .._facts.distributions import Distribution
from .._facts.interpreters import Python
from .._runtime.session import Session, command_error
from .._tools import pip as _pip
from .._tools import supplies
from .._tools.failures import with_retries
from .._tools.requirement_files import Listed
from .wheel_file import Wheel

FORMAT = 1
_FIND_PIP = "import importlib.util as util; print(util.find_spec('pip').submodule_search_locations[0])"


@dataclass
class Choosing:
    """With it, the controller chooses a venv's packages, and their files come like any other download."""

    as_of: str
    provided: list[str]
    """Packages that are never fetched, whoever requires them."""
    listed: Listed = field(default_factory=Listed)


class BuildVenv:
    def __init__(
        self,
        session: Session,
        python: Python,
        purpose: Sequence[Any],
        visible: Sequence[str] = (),
        choosing: Choosing | None = None,
    ) -> None:
        """One venv for each `purpose`, whose first item names it. It sees the packages in the `visible` folders."""
        self._session, self._base, self._visible = session, python, list(visible)
        self._choosing = choosing
        if choosing:
            purpose = [*purpose, choosing.as_of, choosing.listed.constraints, choosing.listed.indexes]
        base = [python["executable"], python["version"], os.uname().machine]
        self.folder = session.work_dir / "build-venvs" / f"{purpose[0]}-{sha256_data([base, purpose, visible])[:12]}"
        self.python = str(self.folder / "bin" / "python")
        self._note = self.folder / "installed.json"
        self._borrowed_programs = self.folder / "borrowed-bin"
        self.is_new = False

    def on_path(self, env: Mapping[str, str]) -> dict[str, str]:
        folders = [str(self.folder / "bin"), str(self._borrowed_programs), env.get("PATH", os.defpath)]
        return {**env, "PATH": os.pathsep.join(folders)}

    def provide(self, requirements: Iterable[str], env: Mapping[str, str], wheels: Sequence[Path] = ()) -> None:
        """Makes the venv and installs what it has not been given before. With `Choosing`, the call may end here."""
        asked = [*requirements, *map(str, wheels)]
        with locked(self.folder.with_name(f"{self.folder.name}.lock"), self._session.progress):
            note = read_document(self._note, FORMAT)
            if not (note and self._is_whole(note["packages"])):
                self._create()
                note = {"given": [], "visible": None}
            # pip installs nothing that the visible folders have, so it is asked again when they change.
            visible = sorted(each.folder.name for each in _distributions_in(self._visible))
            given = list(dict.fromkeys([*note["given"], *map(redact_text, asked)]))
            if (given, visible) == (note["given"], note["visible"]):
                return
            if given:
                self._install(list(dict.fromkeys([*(each for each in note["given"] if MASK not in each), *asked])), env)
                self._borrow_programs(given)
            packages = [each.folder.name for each in _distributions_in(self._sites)]
            write_text(
                self._note, json.dumps({"format": FORMAT, "given": given, "visible": visible, "packages": packages})
            )

    @property
    def _sites(self) -> list[Path]:
        return list(self.folder.glob("lib/*/site-packages"))

    def _is_whole(self, packages: Sequence[str]) -> bool:
        """Clusters purge old files from scratch disks. A package that a build's own pip has replaced is no loss."""
        frame = (Path(self.python), self.folder / "pyvenv.cfg", self.folder / "bin" / "pip")
        borrowed = (*self.folder.glob("borrowed/*"), *(site / "gpufleet.pth" for site in self._sites))
        own = (each for each in _distributions_in(self._sites) if each.folder.name in packages)
        return all(map(os.path.exists, [*frame, *borrowed])) and all(
            each.files() and each.files() == each.files(existing=False) for each in own
        )

    def _borrow_programs(self, requirements: Sequence[str]) -> None:
        """Of a requirement such as ninja that a visible folder has met. Its whole bin/ may hold other compilers."""
        remove(self._borrowed_programs)
        names = set(map(distributions.name_of, requirements))
        for each in reversed(_distributions_in(self._visible)):
            for file in each.files() if each.name in names else ():
                path = Path(os.path.normpath(each.folder.parent / file))
                if file.startswith("../") and path.parent.name == "bin":
                    write_link(self._borrowed_programs / path.name, str(path))

    def _create(self) -> None:
        session, base = self._session, self._base["executable"]
        self.is_new = True
        remove(self._note)
        remove(self.folder)
        session.run([base, "-m", "venv", "--without-pip", self.folder], "Making a venv to build in")
        # Borrowing pip saves seconds, and works where the distribution has left out ensurepip.
        pip = query([base, "-Ic", _FIND_PIP], session.env)
        (self.folder / "borrowed").mkdir()
        if pip.status == 0:
            os.symlink(pip.output.strip(), self.folder / "borrowed" / "pip")
        lines = [f"import site; site.addsitedir({folder!r})" for folder in self._visible]
        write_text(self._sites[0] / "gpufleet.pth", "\n".join([str(self.folder / "borrowed"), *lines, ""]))
        write_text(self.folder / "bin" / "pip", '#!/bin/sh\nexec "${0%/*}/python" -m pip "$@"\n', 0o755)
        if pip.status:
            session.run([self.python, "-m", "ensurepip"], "Giving the venv a pip")

    def _install(self, requirements: list[str], env: Mapping[str, str]) -> None:
        session, choosing = self._session, self._choosing
        if not choosing:
            self._pip_install(requirements, env)
            return
        listed, wheels = choosing.listed, [Wheel(Path(each)) for each in requirements if os.path.isabs(each)]
        named = [each for each in requirements if not os.path.isabs(each)]
        named += [text for wheel in wheels for text in wheel.requirements]
        provided = [*choosing.provided, *(distributions.name_of(wheel.name) for wheel in wheels)]
        named = [each for each in named if distributions.name_of(each) not in provided]
        places = supplies.ForBuild(as_of=choosing.as_of, indexes=listed.indexes, links=listed.links, pre=listed.pre)
        asked = supplies.Asked(
            python=self.python, requirements=named, constraints=listed.constraints, provided=provided
        )
        supply = supplies.fetch(session, {**asked, "build": places})
        files = [*(f"{each.name}=={each.version}" for each in supply.files), *(str(each.path) for each in wheels)]
        if files:
            offline = {**env, "PIP_FIND_LINKS": supplies.folder_of(session, supply.files).as_uri()}
            self._pip_install(["--no-deps", "--no-index", *files], offline)
        rest = supply.rest(named)
        if "bundled" in session.call:  # The bundle has the file that an address gave.
            rest = [re.sub(r"\s*@\s*\S+", "", text) for text in rest]
        if rest:
            env, links = {**env, **supply.offer["variables"]}, [f"--find-links={each}" for each in listed.folders]
            self._pip_install([*supply.pip_options(session, self.python), *links, *rest], env)

    def _pip_install(self, wanted: Sequence[str], env: Mapping[str, str]) -> None:
        doing = "Installing the build's requirements"
        arguments = ["install", "--no-compile", "--no-warn-script-location", *wanted]
        done = with_retries(
            self._session, lambda _unused: _pip.run(self._session, self.python, arguments, doing, env, False)
        )
        if done.status:
            raise command_error(doing, done)


def _distributions_in(folders: Iterable[str | Path]) -> list[Distribution]:
    return [each for folder in folders for each in distributions.installed(str(folder)).values()]
