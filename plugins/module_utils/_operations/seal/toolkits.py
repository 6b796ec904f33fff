"""Old toolkits that the user names for removal: ours by their receipts, and others' by their folders."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import NamedTuple

from ..._base.errors import StackError
from ..._base.files import remove
from ..._base.prefix import host_path
from ..._install.component import HostComponent
from ..._install.ensure import ensure
from ..._install.transaction import transaction
from ..._runtime.session import Session
from ..._state.receipts import Receipt, is_active, read_all
from ..._state.wanted import Wanted

_MARKS = ("bin/nvcc", "bin/hipcc", "lib*/libcudart.so*", "lib*/libnvinfer*.so*", "lib*/libcudnn.so*")
_HOLDS_MORE = ("conda-meta", "pyvenv.cfg", "sbin", "gpufleet")


class Toolkit(NamedTuple):
    folder: Path
    receipt: Receipt | None


def find(session: Session, name: str) -> Toolkit | None:
    """None if it is gone already. `name` is a path, an entry of the prefix, or a version of CUDA."""
    entry = session.prefix.path / os.path.expanduser(f"cuda-{name}" if name[:1].isdigit() else name)
    folder = Path(os.path.realpath(entry))
    if not folder.exists():
        return None
    receipts = read_all(session.prefix).values()
    own = next((each for each in receipts if each.in_store and os.path.realpath(each.path) == str(folder)), None)
    if own and is_active(session.prefix, own):
        raise _refusal(entry, f"is the stack's active {own.component}")
    for receipt in receipts:
        if receipt.inputs.get("toolkit") and host_path(receipt.inputs["toolkit"]).resolve() == folder:
            raise _refusal(entry, f"is in use by the stack's {receipt.id}")
    if own:
        return Toolkit(folder, own)
    if "/gpufleet/store/" in str(folder):
        raise _refusal(entry, "is a part of what gpufleet installed, or belongs to another prefix")
    protected = (session.prefix.path, session.work_dir, Path.home())
    holds_more = any((folder / each).exists() for each in _HOLDS_MORE) or any(
        folder in (path, *path.parents) for path in map(Path.resolve, protected)
    )
    if holds_more or not _marked_part(folder):
        raise _refusal(entry, "is not the folder of a toolkit alone")
    for receipt in receipts:
        text = json.dumps([receipt.inputs, receipt.details, receipt.watches, receipt.path], ensure_ascii=False)
        if f'"{folder}"' in text or f'"{folder}/' in text:
            raise _refusal(entry, f"is in use by the stack's {receipt.id}")
    return Toolkit(folder, None)


def delete(session: Session, toolkit: Toolkit) -> None:
    if toolkit.receipt:
        receipt = toolkit.receipt
        wanted = Wanted(receipt.id, receipt.component, receipt.version, present=False)
        ensure(session, lambda *_unused: None, HostComponent(receipt.proof, lambda *_unused: ()), wanted=wanted)
        return
    links = [path for path in toolkit.folder.parent.iterdir() if path.is_symlink() and path.resolve() == toolkit.folder]
    with transaction(session) as current:
        # Otherwise removing our toolkit would one day give back a link that leads nowhere.
        for component, target in list(current.ledger.foreign_links.items()):
            if (session.prefix.path / target).resolve() == toolkit.folder:
                del current.ledger.foreign_links[component]
        # The mark goes last, so that the next run still knows a toolkit that a kill left half deleted.
        last = _marked_part(toolkit.folder)
        for path in (*sorted(toolkit.folder.iterdir(), key=lambda entry: entry == last), *links, toolkit.folder):
            remove(path)
        if os.geteuid() == 0:
            current.update_loader_cache()


def _marked_part(folder: Path) -> Path | None:
    """The entry of `folder` that shows it to be a toolkit."""
    return next((folder / path.relative_to(folder).parts[0] for mark in _MARKS for path in folder.glob(mark)), None)


def _refusal(entry: Path, why: str) -> StackError:
    return StackError("not-removable", f"{entry} {why}, so nothing was removed.", "Take it off the list of toolkits.")
