"""Gets a build's source onto this host, by way of the controller where that saves a download."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import re
import sys
from pathlib import Path
from typing import Callable, TypeVar

from .._base import archives
from .._base.errors import StackError
from .._base.files import remove, sha256_file
from .._base.prefix import host_path
from .._net import pip_settings
from .._runtime import artifacts
from .._runtime.artifacts import File
from .._runtime.session import Session
from .._state import watches as _watches
from .._state.receipts import Watch
from . import archive, patches
from .folders import Folder
from .messages import BuildPayload, SourceRequest
from .source_cache import SourceCache, read_pin
from .source_pins import read_value
from .spec import Source, Spec

_Found = TypeVar("_Found")
# Failures of one machine, which the other may not share.
LOCAL_TROUBLE = ("network-failure", "package-missing", "sdist-not-found")


def artifact_name(spec: Spec) -> str:
    return f"source of {spec.name}"


def pin(session: Session, spec: Spec) -> str:
    """What identifies the source's contents. It is kept in the spec."""
    source = spec.source
    if source.pin:
        return source.pin
    if source.kind == "folder":
        path = host_path(source.location)
        source.pin = sha256_file(path) if path.is_file() else folder(session, path).digest()
    elif source.kind == "archive":
        source.pin = artifacts.obtain(session, artifact_name(spec)).sha256
    else:
        known = read_pin(session.work_dir, source.id) if _route(session, source).startswith("host") else None
        source.pin = known or _either(
            session,
            source,
            lambda: _cache(session).pin(source),
            lambda: session.ask_controller(_request(session, "pin", source)).get("pin"),
        )
    return source.pin


def place(session: Session, spec: Spec, destination: Path) -> None:
    """Puts a patched copy of the source at `destination`, which appears only once it is whole."""
    source, staging = spec.source, destination.with_name(f".{destination.name}.partial")
    pinned = pin(session, spec)
    remove(staging)
    if source.kind == "archive":
        with artifacts.using(session, artifact_name(spec)) as file:
            archives.unpack(file.path, staging, strip_top=True)
    elif source.kind == "folder" and source.on_host:
        path = host_path(source.location)
        if path.is_file():
            archives.unpack(path, staging, strip_top=True)
        else:
            session.progress(f"copying {path}")
            folder(session, path).copy_to(staging)
    elif source.kind == "sdist":
        archives.unpack(_archive_of(session, source, pinned).path, staging, strip_top=True)
    elif not _copied_from_here(session, source, staging):
        archive.unpack(session, _archive_of(session, source, pinned).path, staging)
    patches.apply(session, spec, staging)
    os.rename(staging, destination)


def checkout(session: Session, spec: Spec, name: str, chosen: str | None = None) -> Path:
    """The lasting folder of an editable source. Once it exists it is the user's, and is never fetched into."""
    source = spec.source
    if source.on_host and host_path(source.location).is_dir() and source.kind == "folder" and not chosen:
        patches.apply(session, spec, host_path(source.location))
        return host_path(source.location)
    revision = re.sub(r"[^\w.]+", "-", source.ref or spec.version or "default")[:40]
    path = host_path(chosen) if chosen else session.prefix.home / "src" / f"{spec.name}-{revision}" / name
    if not (path.is_dir() and any(path.iterdir())):
        path.parent.mkdir(parents=True, exist_ok=True)
        place(session, spec, path)
    return path


def folder(session: Session, path: Path) -> Folder:
    wheelhouse = host_path(session.params.get("wheelhouse") or str(session.prefix.wheelhouse))
    return Folder(path, (session.work_dir, session.prefix.path, session.prefix.home, wheelhouse))


def watches(session: Session, spec: Spec) -> list[Watch]:
    """Of the sources and patches on this host. The controller notices a change in the others."""
    paths = [each.location for each in spec.sources() if each.kind == "folder" and each.on_host]
    paths += [each["name"] for member in spec.family() for each in member.patches if "text" not in each]
    return [
        folder(session, path).watch() if path.is_dir() else _watches.tree(str(path), ())
        for path in map(host_path, paths)
        if path.exists()
    ]


def with_ref_from(spec: Spec, dependent: Path) -> Spec:
    """`spec` at the revision that the source of its dependent names."""
    if not spec.source.ref_from:
        return spec
    for place_of_ref in spec.source.ref_from:
        ref = read_value(dependent, place_of_ref)
        if ref:
            return dataclasses.replace(spec, source=dataclasses.replace(spec.source, ref=ref, ref_from=[]))
    files = " or ".join(each["file"] for each in spec.source.ref_from)
    message = f"The source does not name a revision of {spec.name} in {files}."
    raise StackError("unknown-ref", message, f"Give one in depends, as {spec.name}: {{ref: ...}}.")


def _copied_from_here(session: Session, source: Source, staging: Path) -> bool:
    """The controller's folder need not travel if this host is the controller, or shares its home."""
    if source.kind != "folder" or not os.path.isdir(source.location):
        return False
    with contextlib.suppress(OSError):
        folder(session, Path(source.location)).copy_to(staging)
        if Folder(staging).digest() == source.pin:
            return True
    remove(staging)
    return False


def _archive_of(session: Session, source: Source, pinned: str) -> File:
    def from_controller() -> File | None:
        return artifacts.receive(session, _request(session, "source", source))

    cache = _cache(session)
    return cache.find(source, pinned) or _either(session, source, lambda: cache.archive(source), from_controller)


def _either(
    session: Session, source: Source, here: Callable[[], _Found], on_controller: Callable[[], _Found | None]
) -> _Found:
    """One machine may reach what the other cannot. The controller answers with nothing if the host should try."""
    route, own_error = _route(session, source), None
    if route in ("host", "host-first"):
        try:
            return here()
        except StackError as error:
            if route == "host" or error.id not in LOCAL_TROUBLE:
                raise
            session.log.note(f"{error.message} Asking the controller for it.")
            own_error = error
    found = on_controller()
    if not found and own_error:
        raise own_error
    return found or here()


def _route(session: Session, source: Source) -> str:
    if source.on_host:
        return "host"
    if source.kind == "folder" or os.path.isabs(source.location):
        return "controller"
    route = session.call["download"]
    return (
        "controller-first"
        if route == "host-first" and source.id in session.payload(BuildPayload)["stored_sources"]
        else route
    )


def _request(session: Session, kind: str, source: Source) -> SourceRequest:
    """Results are redacted on their way, so the controller takes the address from its own copy of the spec."""
    request: SourceRequest = {
        "kind": kind,
        "source": dataclasses.replace(source, ref="").id,
        "ref": source.ref,
        "pin": source.pin,
    }
    if source.origin:
        request["origin"] = source.origin
    if source.kind == "sdist":
        settings = pip_settings.pip_settings(sys.executable, session.env)
        request["pip"] = {name: value for name, value in settings.items() if name.endswith("url") and "@" not in value}
    return request


def _cache(session: Session) -> SourceCache:
    env, mirrors = session.stack_env(), session.params.get("mirrors")
    return SourceCache(session.work_dir, env, mirrors, session.progress, session.log.write)
