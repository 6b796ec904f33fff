"""What a plan can know of a source's contents. It writes nothing to the store."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import cast

from ansible import constants

from ...module_utils._base.errors import StackError
from ...module_utils._base.files import sha256_file
from ...module_utils._base.options import Args
from ...module_utils._build.downloads.finding import lock_prefix
from ...module_utils._build.folders import Folder
from ...module_utils._build.git import COMMIT, Git
from ...module_utils._build.source_cache import read_pin
from ...module_utils._build.spec import Source, Spec, without_credentials
from ...module_utils._net.download import file_name
from ...module_utils._net.network import environment
from ...module_utils._runtime.call import Artifact
from .._planning import locking
from .._planning.context import Context
from .._transport.store import Store
from .exchange import own_folders


def fill_in(source: Source, args: Args, context: Context, store: Path) -> None:
    """What is installed here stays; a new host gets what the fleet has. Only `update` asks a server."""
    if source.kind == "folder" and not source.on_host:
        if (
            args.get("editable")
            and source.location in context.facts["paths"]
            and not context.lacks_path(source.location)
        ):
            source.on_host = True
        elif os.path.isdir(source.location):
            folder = Folder(Path(source.location), own_folders(store, args))
            source.pin = _once_a_run([source.location, _stamps(folder.files.values())], folder.digest)
    elif source.kind == "git" and COMMIT.fullmatch(source.ref):
        source.pin = source.ref
    elif source.kind == "git" and args["update"] and not source.ref_from:
        source.pin = _current_commit(source, args, context)
    elif source.kind in ("git", "sdist") and not source.ref_from:
        receipts = [*context.state["receipts"].values(), *context.state["staged"].values()]
        installed = (cast("dict[str, str]", each["details"].get("pins", {})).get(source.id) for each in receipts)
        source.vouched = bool(source.pin)
        source.pin = source.pin or next(filter(None, installed), None) or read_pin(store, source.id)


def locked_name(source: Source) -> str | None:
    """Under which a lock has it. None for what is the user's own folder, or follows from another source."""
    if source.kind == "folder" or source.on_host or source.ref_from:
        return None
    if source.kind == "archive":
        return file_name(source.location)
    return str(dataclasses.replace(source, location=without_credentials(source.location)))


def hold_to_lock(source: Source, context: Context) -> bool:
    """Whether the lock has pinned it."""
    name = locked_name(source)
    pin = locking.pin_of(name, context) if name else None
    if pin and source.pin not in (None, pin) and context.declaration.lock:
        locking.refuse(context.declaration.lock, f"it has another checksum of {name}.")
    elif pin:
        source.pin, source.vouched = pin, True
    return source.vouched


def of_downloads(spec: Spec, context: Context) -> None:
    """Those that a lock has, and the contents of the controller's own files."""
    locked = context.declaration.lock.sources if context.declaration.lock else []
    spec.locked_downloads = {
        each["source"]: each["pin"] for each in locked if each["source"].startswith(lock_prefix(spec))
    }
    for declared in spec.downloads.values():
        if "checksum" not in declared and os.path.isfile(declared.get("src", "")):
            declared["checksum"] = f"sha256:{of_archive(Artifact(declared['src'], None, 'controller'))}"


def _current_commit(source: Source, args: Args, context: Context) -> str | None:
    if source.on_host:
        remedy = "Name the commit in ref, or build the folder with path."
        raise StackError("bad-value", f"update cannot follow {source}, which only the host has.", remedy)
    env = environment(os.environ, args, None, Path())
    if ca_file := context.declaration.settings["ca_file"]:
        env["GIT_SSL_CAINFO"] = str(context.declaration.find_file(ca_file))
    return _once_a_run(source.id, Git(source, env, args.get("mirrors"), lambda text: None).commit)


def of_archive(artifact: Artifact) -> str | None:
    if artifact.place == "controller" and not artifact.sha256:
        return _once_a_run(_stamps([os.path.realpath(artifact.source)]), lambda: sha256_file(artifact.source))
    return artifact.sha256


def _stamps(paths: Iterable[str]) -> list[tuple[str, int, int]]:
    return [(path, (status := os.lstat(path)).st_size, status.st_ctime_ns) for path in paths]


def _once_a_run(subject: object, work: Callable[[], str | None]) -> str | None:
    """Every role plans again for every host. The notes lie in the folder that Ansible makes for one run."""
    return Store(constants.DEFAULT_LOCAL_TMP, None, lambda message: None).once_a_run(subject, work)
