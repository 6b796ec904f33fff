"""The bundle file: a plain tar, of a manifest and then files that belong in the controller's store."""

from __future__ import annotations

import hashlib
import io
import json
import re
import tarfile
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import IO, TypedDict

from ...module_utils._base.errors import StackError
from ...module_utils._base.files import BLOCK, human_size, locked, read_json, remove, replacing, sha256_data, write_text

FORMAT = 1
_MANIFEST = "manifest.json"
_MANIFEST_HASH = "manifest.sha256"
_LARGEST_MANIFEST = 1 << 26
_MEMBER = re.compile(r"downloads/(?:by-address/[0-9a-f]{64}|[0-9a-f]{64}/(?!\.\.?$)[^/\0]+)|pins/[0-9a-f]+\.json")

Progress = Callable[[str], None]


class Member(TypedDict):
    size: int
    sha256: str


class PackageArchive(TypedDict):
    kind: str
    file: str
    covers: dict[str, list[str]]
    """What it holds, for each profile of host."""


@dataclass
class Manifest:
    created: str = ""
    hosts: list[str] = field(default_factory=list)
    files: dict[str, Member] = field(default_factory=dict)
    """By their path in the store."""
    downloads: dict[str, str] = field(default_factory=dict)
    """The hash of what each address gave. Addresses are without credentials."""
    local: dict[str, str] = field(default_factory=dict)
    """Members that were files on the controller, by the name that the inventory gives them."""
    sources: dict[str, dict[str, str]] = field(default_factory=dict)
    """Each git source and sdist by its id, with its `name` and `pin`."""
    supplies: list[PackageArchive] = field(default_factory=list)
    """The archives of packages."""


def write(path: Path, manifest: Manifest, members: Mapping[str, Path], progress: Progress) -> None:
    """`members` are those of `manifest.files`. An earlier file at `path` stays until the new one is whole."""
    text = json.dumps({"format": FORMAT, **asdict(manifest)}, indent=1, sort_keys=True).encode() + b"\n"
    with replacing(path) as temporary, tarfile.open(temporary, "w", copybufsize=BLOCK) as tar:  # type: ignore[call-overload]
        for name, content in ((_MANIFEST, text), (_MANIFEST_HASH, hashlib.sha256(text).hexdigest().encode())):
            add(tar, name, io.BytesIO(content), len(content))
        for name, source in sorted(members.items()):
            progress(f"writing {source.name}")
            with source.open("rb") as stream:
                add(tar, name, stream, manifest.files[name]["size"])


def add(tar: tarfile.TarFile, name: str, content: IO[bytes], size: int) -> None:
    """With no time and no owner, so that the same files make the same archive."""
    member = tarfile.TarInfo(name)
    member.size = size
    tar.addfile(member, content)


def load(path: Path, store: Path, progress: Progress) -> Manifest:
    """Checks every byte of a bundle's files, and puts them in the store. Later calls only see that they are there."""
    if not path.is_file():
        raise StackError("source-missing", f"The controller has no bundle {path}.", "Correct gpufleet_bundle.")
    status = path.stat()
    identity = [str(path.resolve()), status.st_size, status.st_ctime_ns, FORMAT]  # An upgrade may read what we refuse.
    note = store / "bundles" / "current.json"
    with locked(note.with_suffix(".lock"), progress):
        known = read_json(note, {})
        if known.get("identity") == identity and "error" in known:
            raise StackError(**known["error"])
        if known.get("identity") == identity and _is_stored(Manifest(**known["manifest"]), store):
            return Manifest(**known["manifest"])
        staging = note.with_name(sha256_data(identity))
        try:
            manifest = _unpack(path, staging, progress)
            for name in manifest.files:
                (store / name).parent.mkdir(parents=True, exist_ok=True)
                (staging / name).replace(store / name)
        except StackError as error:  # Every host asks, and one reading is enough.
            write_text(note, json.dumps({"identity": identity, "error": error.to_dict()}))
            raise
        finally:
            remove(staging)
        write_text(note, json.dumps({"identity": identity, "manifest": asdict(manifest)}))
        return manifest


def _is_stored(manifest: Manifest, store: Path) -> bool:
    """Pins and notes of addresses are small, and a run with a network may have changed them since."""

    def is_there(name: str, entry: Member) -> bool:
        path = store / name
        if not path.is_file() or path.stat().st_size != entry["size"]:
            return False
        return path.parent.name == entry["sha256"] or hashlib.sha256(path.read_bytes()).hexdigest() == entry["sha256"]

    return all(is_there(name, entry) for name, entry in manifest.files.items())


def _unpack(path: Path, folder: Path, progress: Progress) -> Manifest:
    remove(folder)
    try:
        with tarfile.open(path, "r:*") as tar:
            manifest = _read_manifest(path, tar)
            remaining, total = dict(manifest.files), sum(entry["size"] for entry in manifest.files.values())
            while member := tar.next():
                entry = remaining.pop(member.name, None)
                if entry is None or not member.isfile() or member.size != entry["size"]:
                    raise _damaged(path, f"{member.name} is not as its manifest says")
                progress(f"checking the bundle: {human_size(min(member.offset, total))} of {human_size(total)}")
                if _copy(tar, member, folder / member.name) != entry["sha256"]:
                    raise _damaged(path, f"{member.name} does not match its checksum")
    except (tarfile.TarError, EOFError) as error:
        raise _damaged(path, f"it is not a whole archive ({str(error).splitlines()[0].rstrip(':')})") from None
    if remaining:
        raise _damaged(path, f"it ends before {next(iter(remaining))}")
    return manifest


def _read_manifest(path: Path, tar: tarfile.TarFile) -> Manifest:
    contents = []
    for name in (_MANIFEST, _MANIFEST_HASH):
        member = tar.next()
        stream = tar.extractfile(member) if member and member.name == name and member.isfile() else None
        if not stream:
            raise _damaged(path, f"it has no {name} at its start")
        contents.append(stream.read(_LARGEST_MANIFEST))
    if hashlib.sha256(contents[0]).hexdigest().encode() != contents[1]:
        raise _damaged(path, "its manifest does not match its checksum")
    try:
        document = json.loads(contents[0])
        if document["format"] > FORMAT:
            message = f"{path} has format {document['format']}, and this gpufleet reads up to {FORMAT}."
            raise StackError("newer-format", message, "Upgrade gpufleet on this controller.")
        manifest = Manifest(**{each.name: document[each.name] for each in fields(Manifest)})
        named = [*manifest.local.values(), *(each["file"] for each in manifest.supplies)]
        strays = [
            name for name, entry in manifest.files.items() if not (_MEMBER.fullmatch(name) and entry["size"] >= 0)
        ]
        strays += [name for name in named if name not in manifest.files]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _damaged(path, "its manifest cannot be read") from None
    if strays:
        raise _damaged(path, f"{strays[0]} has no place in a bundle")
    return manifest


def _copy(tar: tarfile.TarFile, member: tarfile.TarInfo, destination: Path) -> str:
    digest, source = hashlib.sha256(), tar.extractfile(member)
    assert source
    destination.parent.mkdir(parents=True, exist_ok=True)
    with destination.open("wb") as stream:
        while block := source.read(BLOCK):
            digest.update(block)
            stream.write(block)
    return digest.hexdigest()


def _damaged(path: Path, why: str) -> StackError:
    remedy = "Copy it again, or make it anew with gpufleet bundle."
    return StackError("bundle-damaged", f"The bundle {path} is damaged: {why}.", remedy)
