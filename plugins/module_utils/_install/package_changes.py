"""Changes a Python's packages, so that a failure leaves it as it was and every receipt stays true."""

from __future__ import annotations

import contextlib
import os
import re
import zipfile
from pathlib import Path
from typing import Collection, Iterable, Iterator, Mapping, Sequence

from .._base.files import remove, write_text
from .._base.process import Argument, Completed
from .._facts import distributions
from .._facts.distributions import name_of
from .._facts.interpreters import Python
from .._runtime import current_python
from .._runtime.session import Session
from .._state import python_packages, receipts
from .._state.python_packages import Origin
from .._state.receipts import Receipt
from .._tools import pip, requirements, supplies, vendor_builds
from .._tools.failures import with_retries
from .._tools.supplies import PackageFile
from .environments import drafting, restore_points
from .environments.restore_points import RestorePoint
from .transaction import transaction

_WOULD_INSTALL = re.compile(r"^Would install (.*)", re.MULTILINE)


class PackageChange:
    """One step's changes. Fetch all that it needs before the first of them."""

    def __init__(self, session: Session, python: Python, receipt_id: str, built: Collection[str]) -> None:
        self.session, self.python, self.site = session, python["executable"], python["site_packages"]
        self._receipt_id, self._built = receipt_id, list(built)
        self._in_draft = python["prefix"] == str(session.prefix.next_venv)
        self._before = _stamps(self.site)
        self._files_before = {
            name: each.files(existing=False) for name, each in distributions.installed(self.site).items()
        }
        self._origins: dict[str, Origin] = {}
        self._point: RestorePoint | None = None
        self._vendors = vendor_builds.of_gpu_vendors(requirements.search_path(self.python, session.env))

    @property
    def changed(self) -> list[str]:
        """The packages that were added, replaced or removed so far."""
        now = _stamps(self.site)
        return sorted(name for name in {*now, *self._before} if now.get(name) != self._before.get(name))

    def had(self, name: str) -> bool:
        return name in self._before

    def begin(self, names: Iterable[str] = (), incoming: Iterable[Path] = ()) -> None:
        """Before these packages are changed, and these files are written."""
        if self._in_draft:
            drafting.note_change(self.session)
            return
        present = requirements.installed(self.python, self.session.env).keys() | self._before.keys()
        self._point = self._point or restore_points.begin_in_place(
            self.session.prefix, self.site, present, self._receipt_id
        )
        self._point.keep(names, incoming)

    def install(self, files: Sequence[PackageFile]) -> None:
        """Without their dependencies, and with no network."""
        if not files:
            return
        session, names, uv = self.session, [file.name for file in files], supplies.uv(self.session)
        self.begin(
            names, () if self._in_draft else (Path(self.site, name) for file in files for name in _members(file.path))
        )
        self._forget_unlisted(names)
        options = ["--no-deps", "--no-index", f"--find-links={supplies.folder_of(session, files).as_uri()}"]
        pins, doing = [f"{file.name}=={file.version}" for file in files], f"Installing {_some(names)}"
        if uv:
            self._run_uv([uv, "pip", "install", "--reinstall", "--compile-bytecode", *options, *pins], doing)
        else:
            arguments = ["install", "--force-reinstall", "--no-warn-script-location", *options, *pins]
            pip.run(
                session, self.python, arguments, doing, {**session.env, "PIP_FIND_LINKS": os.devnull}, unpinned=names
            )
        self._origins.update({file.name: file.origin for file in files})

    def pip_install(
        self, arguments: Sequence[str], doing: str, env: Mapping[str, str], names: Sequence[str] | None = None
    ) -> None:
        """With the host's pip. `names` are all the packages that it installs, if that is known."""
        held = [
            f"{name}==={version}"
            for name, version in self._vendors.items()
            if name not in (*self._built, *map(name_of, arguments))
        ]
        write_text(
            self.session.temporary / "vendors.txt",
            "\n".join([] if self.session.params.get("force") else held),
            durable=False,
        )
        command = [
            "install",
            "--no-warn-script-location",
            f"--constraint={self.session.temporary / 'vendors.txt'}",
            *arguments,
        ]

        def attempt(*more: str) -> Completed:
            return pip.run(self.session, self.python, [*command, *more], doing, env, check=False, unpinned=self._built)

        if names is None and not self._in_draft:
            trial = attempt("--dry-run")
            if trial.status and "no such option" not in trial.output:
                raise pip.error(doing, trial)
            coming = [
                name_of(each.rpartition("-")[0])
                for line in _WOULD_INSTALL.findall(trial.output)
                for each in line.split()
            ]
            names = list(self._before) if trial.status else coming  # pip before 22.2 cannot tell.
        self.begin(names or ())
        self._forget_unlisted(names or ())
        try:
            done = with_retries(self.session, lambda _unused: attempt())
        finally:
            self.begin(self.changed)
        if done.status:
            raise pip.error(doing, done)

    def uninstall(self, names: Sequence[str], doing: str) -> None:
        self.begin(names)
        pip.run(self.session, self.python, ["uninstall", "--yes", *names], doing, unpinned=names)

    def record(self, receipt: Receipt, needed: Iterable[str] = ()) -> None:
        """Has the receipt watch what this step has installed, and of the `needed` packages those that no other does."""
        others = [each for each in python_packages.receipts_in(self.session.prefix, self.site) if each.id != receipt.id]
        taken = {
            *self._built,
            *(
                name
                for each in others
                for name in (*python_packages.versions(each.details), *python_packages.built(each))
            ),
        }
        present, known = distributions.installed(self.site), python_packages.versions(receipt.details)
        named = receipt.details.get("packages", {})
        assert isinstance(named, dict)
        moved = {name for name, version in known.items() if name not in present or present[name].version != version}
        fresh = {*self.changed, *(name for name in (*named, *(needed if self._in_draft else ())) if name not in known)}
        names = {name for name in fresh | moved if name in named or name in known or name not in taken}
        python_packages.record(receipt, names, self._touched(), self._origins)
        python_packages.forget_other_files(receipt)

    def finish(self) -> None:
        """Other receipts follow what this step did to their packages, since that is no drift."""
        changed, touched = self.changed, self._touched()
        self._refuse_plain_builds(changed)
        for receipt in python_packages.receipts_in(self.session.prefix, self.site) if changed else ():
            known = python_packages.versions(receipt.details)
            if receipt.id != self._receipt_id and known:
                brought = receipt.details_as(python_packages.Details).get("brought", {})
                given_up = [name for name in self._built if brought.pop(name, None)]
                python_packages.record(receipt, known.keys() & set(changed) - set(given_up), touched, self._origins)
                receipts.write(receipts.path_of(self.session.prefix, receipt.id), receipt)

    def _touched(self) -> set[str]:
        present = distributions.installed(self.site)
        lists = (
            (self._files_before.get(name, ()), present[name].files(False) if name in present else ())
            for name in self.changed
        )
        return {file for before, after in lists for file in (*before, *after)}

    def _refuse_plain_builds(self, changed: Collection[str]) -> None:
        present, still = distributions.installed(self.site), vendor_builds.of_gpu_vendors([self.site])
        for name in (each for each in self._vendors if each in changed and each in present and each not in still):
            if not (self.session.params.get("force") or name in self._built or "+" in present[name].version):
                raise vendor_builds.replaced_error(name, self._vendors[name], present[name].version)

    def _forget_unlisted(self, names: Iterable[str]) -> None:
        """No installer replaces a package whose list of files is gone."""
        present = distributions.installed(self.site)
        for folder in (present[name].folder for name in names if name in present):
            if not (distributions.listed_files(folder) and (folder / "METADATA").exists()):
                remove(folder)

    def _run_uv(self, command: Sequence[Argument], doing: str) -> None:
        """The packages are hard links into its cache, so a cache that lasted would share their damage."""
        session = self.session
        cache = (session.prefix.draft if self._in_draft and session.prefix.draft else session.temporary) / "uv-cache"
        env = {name: value for name, value in session.env.items() if not name.startswith(("UV_", "PYTHON"))}
        env.update(UV_CACHE_DIR=str(cache), UV_NO_CONFIG="1", UV_OFFLINE="1", UV_LINK_MODE="hardlink", NO_COLOR="1")
        try:
            session.run([*command, f"--python={self.python}"], doing, env=env)
        finally:
            remove(cache)
            remove(Path(self.python).parents[1] / ".lock")  # Any user may write to it.


@contextlib.contextmanager
def changing(
    session: Session, python: str, receipt_id: str, asked: Iterable[str] = (), built: Collection[str] = ()
) -> Iterator[PackageChange]:
    """`built` are the packages that this step brings itself, whatever they are pinned to. Hold the prefix's lock."""
    change = PackageChange(session, current_python.describe(session, python), receipt_id, built)
    with vendor_builds.guarding(session, python, asked, built):
        yield change
        change.finish()


def prepare(session: Session, receipt_id: str) -> None:
    """From here on, the stack's Python is the draft's, if this receipt belongs there."""
    if drafting.is_drafted(session, receipt_id):
        with transaction(session):
            drafting.begin(session)


def _stamps(site: str) -> dict[str, tuple[str, int]]:
    return {
        name: (each.version, each.folder.stat().st_mtime_ns) for name, each in distributions.installed(site).items()
    }


def _members(wheel: Path) -> list[str]:
    with zipfile.ZipFile(wheel) as archive:
        return [
            name
            for name in archive.namelist()
            if not (name.endswith("/") or ".data/" in name or ".." in name or name.startswith("/"))
        ]


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")
