"""A pylock.toml. uv says which of its packages a host gets."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from .. import program, toml
from ..needs import PipNeed


def read(path: Path, uv: str, python: str, machine: str, extras: Sequence[str], groups: Sequence[str]) -> PipNeed:
    with tempfile.TemporaryDirectory() as empty:
        host = [f"--target={empty}", f"--python-version={python}", f"--python-platform={machine}-manylinux_2_40"]
        selected = [*(f"--extra={name}" for name in extras), *(f"--group={name}" for name in groups)]
        said = program.read_with(
            uv, ["pip", "install", "--dry-run", f"--requirement={path}", *host, *selected], path, builds=True
        )
    chosen = dict(re.findall(r"^ \+ ([\w.-]+)(?:==(\S+))?", said, re.MULTILINE))
    need = PipNeed([], dependencies=False, files_suffice=True, closed_by=path.name)
    for package in toml.read(path).get("packages", ()):
        name = package["name"]
        if name not in chosen or chosen[name] not in ("", package.get("version")):
            continue
        files = [*package.get("wheels", ()), *filter(None, [package.get("sdist"), package.get("archive")])]
        need.hashes[name] = [each["hashes"]["sha256"] for each in files if "sha256" in each.get("hashes", ())]
        if "vcs" in package:
            vcs = package["vcs"]
            inside = f"#subdirectory={vcs['subdirectory']}" if vcs.get("subdirectory") else ""
            need.requirements.append(f"{name} @ {vcs['type']}+{_address(vcs, path)}@{vcs['commit-id']}{inside}")
        elif "archive" in package or "directory" in package:
            need.requirements.append(f"{name} @ {_address(package.get('archive') or package['directory'], path)}")
        else:
            need.requirements.append(f"{name}=={package['version']}")
            hashes = (each.get("hashes", {}).get("sha256") for each in files)
            need.files += [
                _address(each, path) + (f"#sha256={sha256}" if sha256 else "")
                for each, sha256 in zip(files, hashes, strict=True)
            ]
    return need


def _address(file: Mapping[str, str], lock: Path) -> str:
    return file.get("url") or (lock.parent / file["path"]).resolve().as_uri()
