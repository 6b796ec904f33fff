"""Gets a build's product the cheapest way: from this host, from the controller's store, or by compiling it."""

from __future__ import annotations

import json
import os
import time
from pathlib import Path
from typing import Callable, Mapping, Sequence, cast

from .._base import cancelling
from .._base.errors import StackError
from .._base.files import locked, read_document, read_text, remove, sha256_data, sha256_file, write_text
from .._base.process import query
from .._base.redact import redact
from .._base.versions import series
from .._install.transaction import now
from .._runtime import artifacts
from .._runtime.session import ControllerNeeded, Session
from .._state import manifest, snapshot
from .._state.changes import decide
from . import archive as _archive
from . import finishing, git, large_files, sources, steps
from .downloads import placing
from .messages import BuildPayload, PhaseReport, ProductRequest
from .products import BuildCache, Product, Provenance
from .source_pins import read_value
from .spec import Spec
from .toolchain import Toolchain
from .tree import Tree
from .workspace import Workspace

Adapter = Callable[[Toolchain, Tree], None]
"""Runs once the source is in place. It may raise, or add to the spec what follows from the key's inputs."""
ORDERING, BUILDING = "ordering", "building"
_LISTING_FORMAT = 1


def declared(session: Session) -> Toolchain:
    """Of the build that the resolver described."""
    payload = session.payload(BuildPayload)
    spec, ordered = Spec.read(payload["build"]), payload["order"]["pins"] if "order" in payload else {}
    for source in spec.sources():
        source.pin = ordered.get(source.id) or source.pin
    return Toolchain(session, spec)


def is_needed(session: Session) -> bool:
    if "order" in session.payload(BuildPayload):
        return True
    change = decide(session.wanted, snapshot.read(session.prefix))
    return bool(change and change.installs)


def if_needed(session: Session, adapt: Adapter | None = None, caches: Sequence[BuildCache] = ()) -> Product | None:
    """The declared build's product, if there is something to install. Call it before taking the prefix's lock."""
    return produce_declared(declared(session), caches, adapt) if is_needed(session) else None


def produce_declared(toolchain: Toolchain, caches: Sequence[BuildCache] = (), adapt: Adapter | None = None) -> Product:
    """`produce`, unless the module only runs to give a builder its order, or as that builder. Then it ends here."""
    session, phase = toolchain.session, toolchain.session.call.get("phase")
    if not phase:
        return produce(toolchain, caches, adapt)
    if phase == BUILDING:
        tell_controller(session, _collect_request(produce(toolchain, caches, adapt)))
    report: PhaseReport = {
        "build": toolchain.key,
        "held": any(cache.peek(toolchain.key) for cache in (own_builds(session), *caches)),
        "facts": {name: sha256_data(value)[:16] for name, value in toolchain.facts.items()},
        "pins": toolchain.spec.pins(),
        "python": series(toolchain.python["version"]) if toolchain.spec.kind == "wheel" else None,
        "notices": session.warnings,
    }
    raise ControllerNeeded({"kind": "phase", "key": phase, **report})


def tell_controller(session: Session, request: Mapping[str, object]) -> None:
    warning = session.ask_controller(request).get("warning")
    if warning and warning not in session.warnings:
        session.warn(warning)


def own_builds(session: Session) -> BuildCache:
    return BuildCache(session.work_dir / "builds")


def produce(toolchain: Toolchain, caches: Sequence[BuildCache] = (), adapt: Adapter | None = None) -> Product:
    """`caches` are more places to look, such as a wheelhouse."""
    session, key, cache = toolchain.session, toolchain.key, own_builds(toolchain.session)
    found = next(filter(None, (each.find(key) for each in (cache, *caches))), None)
    product = found or _from_store(toolchain) or _compile(toolchain, adapt)
    # Asking ends this call, so a file has to tell the next one that the product is new.
    mark = cache.folder / key / "new"
    request = _collect_request(product)
    if read_text(mark) == os.uname().nodename:
        tell_controller(session, request)
        remove(mark)
    product.built = sha256_data(request) in session.call["answers"]
    if product.built and product.provenance["log"]:
        session.log.continue_in(Path(product.provenance["log"]))
    if product.built:
        session.warnings += [each for each in product.provenance["warnings"] if each not in session.warnings]
    return product


def prepare(toolchain: Toolchain, tree: Tree, adapt: Adapter | None = None) -> Workspace:
    """Gets the source, downloads and dependencies. Each of them may end this call with a request to the controller."""
    session, spec = toolchain.session, toolchain.spec
    cancelling.name_current(session.temporary, spec.name)
    if not tree.has_source:
        sources.place(session, spec, tree.source)
        tree.note_source()
    if spec.source.lfs and not tree.steps_done:
        large_files.require_fetched(tree.source, tree.source_files)
    if adapt:
        adapt(toolchain, tree)
    downloads = placing.place_all(session, spec, tree)  # First, since a dependency may compile for hours.
    sources_first = sorted(spec.depends.items(), key=lambda item: item[1].kind != "source")
    depends = {name: _dependency(session, name, each, tree) for name, each in sources_first}
    return Workspace(toolchain, tree, depends, downloads)


def _collect_request(product: Product) -> ProductRequest:
    return {"kind": "collect", "build": product.key, "path": str(product.file), "provenance": product.provenance}


def _dependency(session: Session, name: str, spec: Spec, tree: Tree) -> Path:
    spec = sources.with_ref_from(spec, tree.source)
    if spec.kind == "source":
        folder = sources.checkout(session, spec, name) if tree.editable else tree.root / "depends" / name
        if not folder.is_dir():
            folder.parent.mkdir(exist_ok=True)
            sources.place(session, spec, folder)
        _check_fit(session, name, spec, folder, tree)
        return folder
    toolchain = Toolchain(session, spec)
    if spec.kind == "wheel":
        return produce(toolchain).file
    return _unpacked(toolchain)


def _check_fit(session: Session, name: str, spec: Spec, folder: Path, tree: Tree) -> None:
    fitting = spec.made_for and read_value(folder, {"file": spec.made_for})
    if not (fitting and (tree.source / ".git").exists()):
        return
    head = query(["git", "-C", str(tree.source), "rev-parse", "HEAD"], git.without_repository(session.env))
    if head.status or head.output.startswith(fitting):
        return
    message = f"{name} is made for the commit {fitting}, says its {spec.made_for}, and not for {head.output.strip()}."
    if not tree.editable:
        remedy = f'Give that commit as ref. To try anyway, set depends: {{{name}: {{made_for: ""}}}}.'
        raise StackError("refused-by-recipe", message, remedy)
    if message not in session.warnings:  # A checkout of the user's may have commits on top of that one.
        session.warn(message)


def _unpacked(toolchain: Toolchain) -> Path:
    """A native build, as a folder. Clusters purge old files from scratch disks, and leave their folders."""
    session = toolchain.session
    folder = session.work_dir / "native" / f"{toolchain.spec.name}-{toolchain.key[:12]}"
    listing, staging = folder.with_name(f"{folder.name}.json"), folder.with_name(f".{folder.name}.partial")

    def is_whole() -> bool:
        document = read_document(listing, _LISTING_FORMAT)
        return bool(document and not manifest.drift(str(folder), document["files"]))

    if not is_whole():
        product = produce(toolchain)
        with locked(folder.with_name(f"{folder.name}.lock"), session.progress):
            if not is_whole():
                remove(staging)
                _archive.unpack(session, product.file, staging)
                files = manifest.record(str(staging), manifest.walk(str(staging)))
                remove(folder)
                os.rename(staging, folder)
                write_text(listing, json.dumps({"format": _LISTING_FORMAT, "files": files}))
    return folder


def _from_store(toolchain: Toolchain) -> Product | None:
    """None if this host is the one to compile. The controller's answer waits while another host does."""
    session, key = toolchain.session, toolchain.key
    file = artifacts.receive(session, {"kind": "build", "build": key, "title": toolchain.spec.name})
    if not file:
        return None
    offered = (cast(Provenance, answer.get("payload", {})) for answer in session.call["answers"].values())
    provenance = next(each for each in offered if each.get("key") == key)
    session.log.note(f"{provenance['file']} was built on {provenance['built_on']} at {provenance['built_at']}")
    return own_builds(session).add(file.path, provenance)


def _compile(toolchain: Toolchain, adapt: Adapter | None) -> Product:
    session, spec, cache = toolchain.session, toolchain.spec, own_builds(toolchain.session)
    with Tree(session, toolchain).opened() as tree:
        product = cache.find(toolchain.key)  # Whoever held the tree may have built it.
        if product:
            return product
        started = time.monotonic()
        workspace = prepare(toolchain, tree, adapt)
        steps.run_all(workspace)
        try:
            file, facts = finishing.finish(workspace) if spec.kind == "wheel" else (_pack(workspace), Provenance())
        except StackError:
            tree.note_steps_done(0)  # Some step did not do its part, though it said so.
            raise
        facts["seconds"], facts["jobs"] = round(time.monotonic() - started, 1), workspace.runner.jobs
        write_text(cache.folder / toolchain.key / "new", os.uname().nodename, durable=False)
        product = cache.add(file, _provenance(toolchain, file, facts))
        if not session.params["keep_tree"]:
            tree.discard()
        return product


def _pack(workspace: Workspace) -> Path:
    tree, spec = workspace.tree, workspace.spec
    staged = tree.install / spec.final_path.lstrip("/")  # Where DESTDIR puts it.
    folder = staged if staged.is_dir() else tree.install
    missing = [pattern for pattern in spec.checks.get("files") or ["*"] if not any(folder.glob(pattern))]
    if missing:
        message = f"The build of {spec.name} ended well, but installed nothing that matches {', '.join(missing)}."
        raise StackError("incomplete-install", message, "Its steps must install into {install}.")
    archive = tree.output / f"{spec.name}-{workspace.toolchain.key[:12]}.tar.gz"
    workspace.session.progress(f"packing {spec.name}")
    _archive.pack_folder(folder, archive)
    return archive


def _provenance(toolchain: Toolchain, file: Path, facts: Provenance) -> Provenance:
    session, spec = toolchain.session, toolchain.spec
    payload = session.payload(BuildPayload)
    provenance: Provenance = {
        "key": toolchain.key,
        "name": spec.name,
        "kind": spec.kind,
        "file": file.name,
        "sha256": sha256_file(file),
        "source": str(spec.source),
        "pins": spec.pins(),
        "gpu_targets": toolchain.targets,
        "inputs": toolchain.facts,
        "likeness": payload["estimated_key"] if spec.name == payload["build"]["name"] else None,
        "built_on": os.uname().nodename,
        "built_at": now(),
        "log": session.log.path,
        "warnings": session.warnings,
        **facts,
    }
    return redact(provenance, session.secrets)
