"""Takes back changes to Python environments, from their restore points."""

from __future__ import annotations

import functools
import os
import shutil
import zipfile
from pathlib import Path
from typing import Iterable, Sequence

from ..._base.errors import StackError
from ..._base.files import replacing, sha256_file
from ..._facts import distributions
from ..._facts.distributions import Distribution
from ..._install.environments import drafting, restore_points, venv_copies
from ..._install.environments.restore_points import RestorePoint
from ..._runtime import artifacts
from ..._runtime.session import Session
from ..._state import drafts, manifest, python_packages, receipts
from ..._state.ledger import Ledger, Switch
from ..._state.manifest import Entry
from ..._state.python_packages import Origin
from ..._state.receipts import Receipt


def standing(ledger: Ledger) -> list[Switch]:
    return [entry for entry in ledger.history if "restore" in entry and "undone_by" not in entry]


def others_since(ledger: Ledger, chosen: Sequence[Switch]) -> list[Switch]:
    """The other changes that would go with these, since an environment goes back as a whole."""
    points = {entry["restore"] for entry in chosen if "restore" in entry}

    def follows(entry: Switch) -> bool:
        own = restore_points.environment_of(entry["restore"])
        return any(restore_points.environment_of(point) == own and point <= entry["restore"] for point in points)

    return [entry for entry in standing(ledger) if follows(entry) and all(entry is not each for each in chosen)]


def points_of(session: Session, entries: Iterable[Switch]) -> list[RestorePoint]:
    """Latest first. Raises if one cannot be restored."""
    names = sorted({entry["restore"] for entry in entries if "restore" in entry}, reverse=True)
    points = [RestorePoint(session.prefix, name) for name in names]
    for point in points:
        venv = point.record.get("venv")
        if not point.record or (venv and not (session.prefix.home / venv / "bin" / "python").exists()):
            raise _not_kept("is no longer on this host")
    for path, _unused, origin in _damage(points):
        if not origin:
            raise _not_kept(f"is not whole ({path} is damaged)")
    return points


def make_ready(session: Session, points: Sequence[RestorePoint]) -> None:
    """Mends the earlier venv, which users do not see yet, and gives it what they have added since."""
    prefix, venvs = session.prefix, [point for point in points if "venv" in point.record]
    damage = _damage(points)
    sources = {origin["sha256"]: origin["url"] for origin in (each[2] for each in damage) if origin}
    wheels = {sha256: artifacts.stored(session, url, sha256) for sha256, url in sources.items()}
    for path, entry, origin in damage:
        if not (origin and _mend(path, entry, wheels[origin["sha256"]])):
            raise _not_kept(f"is not whole ({path} is damaged, and its wheel is gone)")
    if not venvs:
        return
    in_use, earlier = drafts.venv_in_use(prefix), venvs[-1].record["venv"]
    if in_use and earlier:
        known = (*receipts.read_all(prefix).values(), *_receipts(venvs[-1]))
        watched = {
            name for each in known for name in (*python_packages.versions(each.details), *python_packages.built(each))
        }
        venv_copies.carry_over(prefix.home / in_use, venvs[0].record["listing"], prefix.home / earlier, watched)
    drafting.leave(prefix)
    for point in venvs:  # Users see one switch.
        point.record["venv"] = earlier
        point.save()


def _receipts(point: RestorePoint) -> list[Receipt]:
    return list(filter(None, map(receipts.read, point.folder.glob("receipts/*.json"))))


def _damage(points: Sequence[RestorePoint]) -> list[tuple[Path, Entry, Origin | None]]:
    """In the venv to go back to. It shares its files with the one in use, and so has every edit that was made there."""
    point = next((each for each in reversed(points) if "venv" in each.record), None)
    if not (point and point.record["venv"]):
        return []
    found, public = [], f"{point.prefix.venv}/"
    for receipt in (each for each in _receipts(point) if each.path.startswith(public)):
        site = drafts.relocated(receipt.path, [drafts.IN_USE], point.record["venv"])
        for name, *rest in (
            each for each in receipt.files if not each[0].startswith("/") or each[0].startswith(public)
        ):
            path = Path(
                os.path.normpath(os.path.join(site, drafts.relocated(name, [drafts.IN_USE], point.record["venv"])))
            )
            if manifest.drift("/", [[str(path), *rest]]):
                found.append((path, [os.path.relpath(path, site), *rest], _origin(receipt, site, path)))
    return found


def _origin(receipt: Receipt, site: str, path: Path) -> Origin | None:
    name = os.path.relpath(path, site)
    owners = (each.name for each in _packages(site) if name in _files(each))
    owner, origins = next(owners, ""), receipt.details_as(python_packages.Details).get("origins", {})
    if owner == receipt.details.get("name"):
        return {"url": str(receipt.details["wheel"]), "sha256": str(receipt.details["sha256"])}
    return origins.get(owner)


@functools.lru_cache(maxsize=None)
def _packages(site: str) -> list[Distribution]:
    return list(distributions.installed(site).values())


@functools.lru_cache(maxsize=None)
def _files(package: Distribution) -> set[str]:
    return set(package.files(existing=False))


def _mend(path: Path, entry: Entry, wheel: Path | None) -> bool:
    if not wheel or len(entry) == 2:
        return False
    name, _unused, mtime, mode, sha256 = entry
    with zipfile.ZipFile(wheel) as archive:
        for member in (
            each for each in archive.namelist() if each == name or (".data/" in each and each.endswith(f"/{path.name}"))
        ):
            with replacing(path) as temporary, archive.open(member) as source, open(temporary, "wb") as copy:
                shutil.copyfileobj(source, copy)
            path.chmod(mode)
            os.utime(path, ns=(mtime, mtime))  # Its bytecode holds for that time.
            if sha256_file(path) == sha256:
                return True
    return False


def _not_kept(why: str) -> StackError:
    message = f"The earlier Python environment {why}, so nothing was rolled back."
    return StackError("not-kept", message, "Declare the versions that you want, and apply.")
