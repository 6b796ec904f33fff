"""Puts a build's downloads where the project looks for them, before its first step."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from ..._base.files import remove, sha256_data
from ..._net.network import addresses
from ..._runtime import artifacts
from ..._runtime.session import Session
from .. import git, sources
from ..messages import DownloadsRequest
from ..spec import Spec, without_credentials
from ..tree import Tree
from .finding import Download, find

_LIST_REPOSITORIES = 'echo "repository $PWD $(git config remote.origin.url)"'


@dataclass
class Placed:
    paths: dict[str, Path] = field(default_factory=dict)
    """By the name of the download."""
    repositories: dict[str, str] = field(default_factory=dict)
    """The local copy of each address."""

    def git_settings(self, mirrors: git.Mirrors | None, attempt: int) -> list[tuple[str, str]]:
        """Sends a project's own `git clone` to a local copy, or else to a mirror."""
        routes = {origin: list(urls) for origin, urls in (mirrors or {}).items()}
        others = dict(routes)
        for address, folder in self.repositories.items():
            bare = re.sub(r"(\.git)?/*$", "", address)
            # git replaces the start of an address, so the route of `core` would also catch `core-tools`.
            routes.update({bare + more: addresses(bare + more, others) for more in "-_"})
            routes.update({bare: [folder], f"{bare}.git": [folder]})
        local_submodules = [("protocol.file.allow", "always")] if self.repositories else []
        return [*git.mirror_settings(routes, attempt), *local_submodules]


def place_all(session: Session, spec: Spec, tree: Tree) -> Placed:
    """What is in place stays, since each request to the controller makes this start again."""
    found, placed = find(spec, tree.source, os.uname().machine), Placed()
    # An editable source may come to pin other versions.
    folder = tree.root / "downloads" / sha256_data([each.values for each in found])[:8]
    places = [(each, _place_of(each, tree.source, folder)) for each in found]
    lacking = [(each, path) for each, path in places if not _is_filled(path)]
    if any(each.source.kind == "archive" for each, _unused in lacking):
        _ask_for_archives(session, found)
    for download, path in lacking:
        path.parent.mkdir(parents=True, exist_ok=True)
        (_place_repository if download.source.kind == "git" else _place_archive)(session, download, path)
    for download, path in places:
        placed.paths[download.name] = path.parent if download.entry else path
        if download.source.kind == "git" and (path / ".git").exists():
            placed.repositories.update({**_submodules(session, path), download.upstream: str(path)})
    return placed


def _place_of(download: Download, source: Path, folder: Path) -> Path:
    if download.destination:
        return source / download.destination
    keeps_name = not (download.entry or download.declared.get("unpack", True))
    return folder / download.name / (os.path.basename(download.upstream) if keeps_name else download.entry)


def _is_filled(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()


def _ask_for_archives(session: Session, found: list[Download]) -> None:
    """All in one request. The answer makes them artifacts of this call."""
    cache = artifacts.downloads(session)
    cache.incoming.mkdir(parents=True, exist_ok=True)
    origins = [each.origin for each in found if each.source.kind == "archive"]
    request: DownloadsRequest = {"kind": "downloads", "origins": origins, "cache": str(cache.folder)}
    session.ask_controller(request)


def _place_archive(session: Session, download: Download, path: Path) -> None:
    spec = download.as_spec()
    with artifacts.using(session, sources.artifact_name(spec)) as file:
        mismatch = download.mismatch(file.path)
        if mismatch:
            raise mismatch
    if download.declared.get("unpack", True):
        spec.source.pin = file.sha256
        sources.place(session, spec, path)
    else:
        os.rename(shutil.copyfile(file.path, path.with_name(f".{path.name}.partial")), path)


def _place_repository(session: Session, download: Download, path: Path) -> None:
    """A clone of the copy has to find the ref, whether the project takes it for a tag or for a branch."""
    spec, staging = download.as_spec(), path.with_name(f".{path.name}.fetched")
    remove(staging)
    sources.place(session, spec, staging)
    ref, env = re.sub(r"^refs/(tags|heads)/", "", spec.source.ref), git.without_repository(session.stack_env())
    is_name = ref not in ("", "HEAD") and not (spec.source.pin or "").startswith(ref)
    branch = f"refs/heads/{ref if is_name else 'main'}"
    commands = [["update-ref", branch, "HEAD"], ["symbolic-ref", "HEAD", branch]]
    for command in [*commands, ["update-ref", f"refs/tags/{ref}", "HEAD"]] if is_name else commands:
        session.run(["git", *command], f"Preparing {download}", env=env, cwd=staging)
    os.rename(staging, path)


def _submodules(session: Session, repository: Path) -> dict[str, str]:
    if not (repository / ".gitmodules").exists():
        return {}
    command = ["git", "submodule", "--quiet", "foreach", "--recursive", _LIST_REPOSITORIES]
    env = git.without_repository(session.stack_env())
    listed = session.run(command, "Listing submodules", env=env, cwd=repository).output
    return {without_credentials(url): folder for folder, url in re.findall(r"(?m)^repository (.+) (\S+)$", listed)}
