"""The module `build_wheel`: produces the wheel outside the prefix's lock, then installs it under that."""

from __future__ import annotations

import dataclasses
import glob
import os
from pathlib import Path
from typing import TypedDict

from ..._base.errors import StackError
from ..._base.files import sha256_file
from ..._base.names import normal_name
from ..._base.prefix import host_path
from ..._build import finishing, produce, sources, steps
from ..._build.package_tests import of_wheel
from ..._build.package_tests.classes import Results
from ..._build.products import BuildCache, Product, Provenance
from ..._build.spec import Source
from ..._build.toolchain import Toolchain
from ..._build.tree import Tree
from ..._build.wheel_file import KEPT, Wheel
from ..._install import package_changes
from ..._install.component import HostComponent
from ..._install.ensure import ensure, run_proof
from ..._install.environments import drafting
from ..._install.transaction import Transaction
from ..._runtime.call import Result
from ..._runtime.session import Session
from ..._state import manifest, receipts
from ..._state import watches as _watches
from ..._state.receipts import Receipt, Watch
from ..._state.wanted import ChangeDict
from . import index_pages, installing
from .proof import COMPONENT


class Payload(TypedDict):
    change: ChangeDict
    """What to report for `prepare_only`, which writes no receipt."""


@dataclasses.dataclass
class _Made:
    """A wheel that is ready to be installed."""

    toolchain: Toolchain
    product: Product
    watches: list[Watch]
    programs: list[str]
    also: list[Path]
    """The wheels of the recipes that it depends on."""
    tests: Results | None = None
    kept: Path | None = None
    """Where checks find files of the source, if that is not in the wheel."""


def run(session: Session) -> Result:
    if session.params["prepare_only"]:
        return _prepare_only(session)
    if session.call.get("phase"):  # It ends there, with a report to the controller.
        produce.if_needed(session, caches=[_wheelhouse(session)])
    made, is_needed = None, produce.is_needed(session)
    if is_needed or not session.wanted.present:
        package_changes.prepare(session, session.wanted.id)
    receipt_path = receipts.path_of(session.prefix, session.wanted.id)
    if is_needed:
        made = _make_editable(session) if session.params["editable"] else _make(session)
        # A wheel that the receipt lists is put back under the lock, or its repair would pass for no change.
        listed = receipts.read(receipt_path)
        if not (listed and listed.details.get("key") == made.product.key):
            _add_to_wheelhouse(session, made)
        made.tests = of_wheel.run(made.toolchain, [made.product.file, *made.also])
    earlier = receipts.read(receipt_path)

    def install(transaction: Transaction, receipt: Receipt) -> None:
        if not made:
            raise StackError("interrupted", "Another run changed this wheel meanwhile.", "Run again.")
        _add_to_wheelhouse(session, made)
        _install(session, receipt, made, earlier)

    # `_install` has run the proof already, while it could still put the earlier wheel back.
    proven = HostComponent(COMPONENT.name, lambda session, receipt: ())
    outcome = ensure(session, install, proven, lambda transaction, receipt: installing.uninstall(session, receipt))
    result = {**outcome, "built": bool(made and made.product.built)}
    if made and session.params["keep_tree"] and not session.params["editable"]:
        result["tree"] = str(_filled_tree(made.toolchain).root)
    return result


def _wheelhouse(session: Session) -> BuildCache:
    return BuildCache(host_path(session.params["wheelhouse"] or str(session.prefix.wheelhouse)))


def _make(session: Session) -> _Made:
    toolchain, wheelhouse = produce.declared(session), _wheelhouse(session)
    watches = sources.watches(session, toolchain.spec)  # Before the build, so that an edit during it is noticed.
    product = produce.produce_declared(toolchain, [wheelhouse])
    for caution in product.provenance.get("cautions", ()):
        session.warn(caution)
    also = _wheel_dependencies(toolchain)
    if session.params["keep_tree"]:
        _filled_tree(toolchain)
    if session.params["publish"]:
        request = {"kind": "publish", "build": product.key, "path": str(product.file)}
        produce.tell_controller(session, {**request, "provenance": product.provenance})
    programs = [os.path.join(toolchain.python["scripts"], name) for name in product.provenance["programs"]]
    return _Made(toolchain, product, watches, programs, also)


def _add_to_wheelhouse(session: Session, made: _Made) -> None:
    if not session.params["editable"]:
        wheelhouse = _wheelhouse(session)
        made.product.file = wheelhouse.add(made.product.file, made.product.provenance).file
        index_pages.write(wheelhouse.folder)


def _wheel_dependencies(toolchain: Toolchain) -> list[Path]:
    wheelhouse = _wheelhouse(toolchain.session)
    products = [
        produce.produce(each, [wheelhouse]) for each in toolchain.dependencies.values() if each.spec.kind == "wheel"
    ]
    return [wheelhouse.add(product.file, product.provenance).file for product in products]


def _filled_tree(toolchain: Toolchain) -> Tree:
    """With the source, even if the wheel came from elsewhere."""
    with Tree(toolchain.session, toolchain).opened() as tree:
        if not tree.has_source:
            sources.place(toolchain.session, toolchain.spec, tree.source)
            tree.note_source()
    return tree


def _editable_tree(session: Session) -> tuple[Toolchain, Tree]:
    toolchain = produce.declared(session)
    spec = toolchain.spec
    source = sources.checkout(session, spec, spec.name, session.params["checkout"])
    spec.source, spec.patches = Source("folder", str(source), on_host=True), []
    return toolchain, Tree(session, toolchain, source)


def _make_editable(session: Session) -> _Made:
    """An editable wheel only points at this host's folder, so it is neither shared nor listed in the index."""
    toolchain, tree = _editable_tree(session)
    also = _wheel_dependencies(toolchain)
    with tree.opened():
        workspace = produce.prepare(toolchain, tree)
        steps.run_all(workspace)
        file, programs = finishing.find(workspace).path, finishing.programs(workspace)
        key = toolchain.key
        provenance: Provenance = {
            "key": key,
            "name": toolchain.spec.name,
            "file": file.name,
            "sha256": sha256_file(file),
        }
        product = BuildCache(session.prefix.home / "editable").add(file, provenance)
    product.built = True
    # After the build, which writes into its source. It may also link to what it left under work_dir.
    folders = [
        tree.source,
        *(path for name, path in workspace.depends.items() if toolchain.spec.depends[name].kind == "source"),
    ]
    watches = [sources.folder(session, folder).watch() for folder in folders]
    watches += [_watches.names(glob.escape(str(path))) for path in (*folders, *programs)]
    return _Made(toolchain, product, watches, list(map(str, programs)), also, kept=tree.source)


def _prepare_only(session: Session) -> Result:
    if session.params["editable"]:
        toolchain, tree = _editable_tree(session)
    else:
        toolchain = produce.declared(session)
        tree = Tree(session, toolchain)
    with tree.opened():
        produce.prepare(toolchain, tree)
    found = {"tree": str(tree.root), "key": toolchain.key, "path": str(tree.source), "version": None}
    return {**found, "changed": True, "changes": [session.payload(Payload)["change"]], "built": False}


def _install(session: Session, receipt: Receipt, made: _Made, earlier: Receipt | None) -> None:
    _describe(session, receipt, made)
    if earlier and earlier.path == receipt.path and session.params["install"]:
        receipt.details = {
            **receipt.details,
            **{name: earlier.details.get(name, {}) for name in ("brought", "origins")},
        }
    if not session.params["install"]:
        receipt.files = manifest.record("/", [str(made.product.file)])
    elif earlier and _is_installed(earlier, receipt):
        installed = [entry for entry in earlier.files if entry[0] != str(made.product.file)]
        receipt.files = [*installed, *manifest.record("/", [str(made.product.file)])]
        receipt.search_paths = earlier.search_paths
        if drafting.is_drafted(session, receipt.id):
            drafting.note_change(session)
        run_proof(session, COMPONENT, receipt)
    else:
        receipt.files = earlier.files if earlier and earlier.path == receipt.path else []
        with installing.changing(session, receipt, made.also) as change:
            installing.install(change, receipt, made.also, made.toolchain.against)
            run_proof(session, COMPONENT, receipt)
    # After pip, which may have brought torch as a dependency.
    receipt.watches = [*made.watches, *made.toolchain.watches()]
    if not session.params["python"]:
        adopted = session.prefix.state_file(drafting.ADOPTED_SCRIPTS[0])
        receipt.watches.append(drafting.adoption_watch(session.prefix, adopted))
        receipt.watches.append(_watches.names(glob.escape(made.toolchain.python["site_packages"])))


def _describe(session: Session, receipt: Receipt, made: _Made) -> None:
    toolchain, wheel, installs = made.toolchain, Wheel(made.product.file), session.params["install"]
    spec, platform = toolchain.spec, toolchain.platform
    imports = spec.checks.get("imports")
    receipt.version = wheel.version
    receipt.path = toolchain.python["site_packages"] if installs else str(made.product.file.parent)
    receipt.inputs["contents"] = receipt.inputs["contents"] or spec.source.pin
    receipt.details = {
        "name": normal_name(wheel.name),
        "wheel": str(made.product.file),
        "sha256": made.product.sha256,
        "key": made.product.key,
        "python": toolchain.python["executable"] if installs else None,
        "editable": session.params["editable"],
        "source": str(spec.source),
        "pins": spec.pins(),
        "gpu_targets": toolchain.targets,
        "kept": str(made.kept or Path(receipt.path, wheel.dist_info, KEPT)),
        "against": toolchain.against,
        "dependencies": session.params["dependencies"],
        **({"tests": made.tests} if made.tests else {}),
        "programs": made.programs if installs else [],
        "library_path": platform.library_folders() if platform and spec.toolkit_home else [],
        "checks": {**spec.checks, "imports": list(filter(None, [wheel.main_module()])) if imports is None else imports},
    }


def _is_installed(earlier: Receipt, receipt: Receipt) -> bool:
    same = all(
        earlier.details.get(name) == receipt.details[name] for name in ("sha256", "wheel", "python", "dependencies")
    )
    same = same and receipt.inputs.get("locked") in (None, earlier.inputs.get("locked"))
    return same and not receipt.details["editable"] and not manifest.drift(earlier.path, earlier.files)
