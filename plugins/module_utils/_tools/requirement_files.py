"""Reads files of requirements in pip's format."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterable, Iterator, Sequence

_OPTION = re.compile(r"(--[\w-]+|-\w)[\s=]*['\"]?(.*?)['\"]?")
_SHORT = {"-r": "--requirement", "-c": "--constraint", "-i": "--index-url", "-f": "--find-links", "-e": "--editable"}
_NAMED = re.compile(r"[A-Za-z0-9][\w.-]*(?<!\.whl)(?<!\.gz)(?<!\.zip)\s*($|[\[(<>=!~;]|@\s*(git\+)?https?://)")


@dataclass
class Listed:
    """What a source's files ask for."""

    requirements: list[str] = field(default_factory=list)
    constraints: list[str] = field(default_factory=list)
    indexes: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    folders: list[str] = field(default_factory=list)
    """Places of links within the source."""
    pre: bool = False
    passed_over: list[str] = field(default_factory=list)
    """Lines such as `-e .`, which mean something only to the project's own call of pip."""


def of_source(source: Path, names: Iterable[str]) -> Listed:
    """A file that is missing or outside the source is skipped. A main index counts as one more, beside the site's."""
    listed = Listed()
    for file, line in (each for name in names for each in lines(source / name, within=source)):
        name, value = option(line)
        is_remote = value.startswith(("http://", "https://")) and "${" not in value
        if not name and _NAMED.match(line) and "${" not in line:
            listed.requirements.append(without_options(line))
        elif name == "--constraint" and not is_remote:
            found = (text for _unused, text in lines(file.parent / value, within=source))
            listed.constraints += [without_options(text) for text in found if _NAMED.match(text)]
        elif name in ("--index-url", "--extra-index-url") and is_remote:
            listed.indexes.append(f"{value.rstrip('/')}/")  # As the keys of `mirrors` are written.
        elif name == "--find-links" and is_remote:
            listed.links.append(value)
        elif name == "--find-links" and _is_within(file.parent / value, source):
            listed.folders.append(str(file.parent / value))
        elif name == "--pre":
            listed.pre = True
        else:
            listed.passed_over.append(line)
    return listed


def lines(
    path: Path, within: Path | None = None, expand: Callable[[str], str] = str, including: Sequence[Path] = ()
) -> Iterator[tuple[Path, str]]:
    """With those of the files that it includes, each with its file. One that is missing has none."""
    is_readable = path.is_file() and path.resolve() not in including and (not within or _is_within(path, within))
    content = path.read_bytes() if is_readable else b""
    text = re.sub(r"\\\r?\n", "", content.decode(json.detect_encoding(content), "replace"))
    for line in filter(None, (expand(re.sub(r"(^|\s)#.*", "", each)).strip() for each in text.splitlines())):
        name, value = option(line)
        if name == "--requirement":
            yield from lines(path.parent / value, within, expand, [*including, path.resolve()])
        else:
            yield path, line


def option(line: str) -> tuple[str, str]:
    """Its long name and its value. Both are empty for a requirement."""
    match = _OPTION.fullmatch(line)
    return (_SHORT.get(match[1], match[1]), match[2]) if match else ("", "")


def without_options(requirement: str) -> str:
    return re.split(r"\s--", requirement)[0].strip()


def _is_within(path: Path, folder: Path) -> bool:
    return folder.resolve() in (path.resolve(), *path.resolve().parents)
