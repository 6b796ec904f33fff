"""Works out the files and repositories that a recipe's `downloads` stand for, from the pins in the source."""

from __future__ import annotations

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from ..._base.errors import StackError
from ..._base.files import BLOCK, read_text
from ..._base.redact import redact_text
from ..._net.download import file_name
from ..git import COMMIT
from ..source_pins import read_value
from ..spec import Declared, Origin, Source, Spec, without_credentials

PLACEHOLDER = re.compile(r"\{([a-z_][a-z_0-9]*)\}")
CHECKSUM = re.compile(r"sha256:[0-9a-f]{64}|sha1:[0-9a-f]{40}|md5:[0-9a-f]{32}")


@dataclass
class Download:
    """One file or repository. A host and the controller both make it from the recipe and `values`."""

    build: Spec
    name: str
    values: dict[str, str]

    def __str__(self) -> str:
        return " ".join(filter(None, [f"{self.build.name}'s download {self.name}", self.entry]))

    @property
    def declared(self) -> Declared:
        return self.build.downloads[self.name]

    @property
    def entry(self) -> str:
        """Its name within a list."""
        return self._inside(self.values["name"]) if "name" in self.values else ""

    @property
    def origin(self) -> Origin:
        return {"build": self.build.name, "name": self.name, "values": self.values}

    @property
    def upstream(self) -> str:
        """The address that the project itself asks for, which a user's own does not replace."""
        return without_credentials(self._filled(self.declared["upstream"]))

    @property
    def checksum(self) -> str:
        text = self._filled(self.declared.get("checksum", "")).lower()
        if text and not CHECKSUM.fullmatch(text):
            raise self._bad(f"{text} is not a checksum")
        return text

    @property
    def destination(self) -> str | None:
        """Relative to the source."""
        more = {"address": self.upstream.rpartition("://")[2], "file": file_name(self.upstream)}
        return self._inside(self._filled(self.declared["to"], more)) if "to" in self.declared else None

    @property
    def locked_name(self) -> str | None:
        """Under which a lock has it. None if its own pin or its place on the controller is enough."""
        location, ref = self._location, self._ref
        if os.path.isabs(location) or COMMIT.fullmatch(ref) or self.checksum.startswith("sha256:"):
            return None
        return lock_prefix(self.build) + self.upstream + (f"@{ref}" if ref else "")

    @property
    def source(self) -> Source:
        locked = self.build.locked_downloads.get(self.locked_name or "")
        if "git" not in self.declared:
            algorithm, _unused, digest = self.checksum.partition(":")
            return Source("archive", self._location, pin=digest if algorithm == "sha256" else locked)
        pin, submodules = self._ref if COMMIT.fullmatch(self._ref) else locked, self.declared.get("submodules", True)
        return Source("git", self._location, ref=self._ref, pin=pin, submodules=submodules, origin=self.origin)

    def as_spec(self) -> Spec:
        """For what fetches and places a source."""
        return Spec(str(self), "source", self.source)

    def mismatch(self, file: Path) -> StackError | None:
        """The download cache checks SHA-256 by itself, and projects often pin by an older hash."""
        algorithm, _unused, expected = self.checksum.partition(":")
        if algorithm in ("", "sha256"):
            return None
        digest = hashlib.new(algorithm)
        with open(file, "rb") as stream:
            for block in iter(lambda: stream.read(BLOCK), b""):
                digest.update(block)
        message = f"{self.source} should have the {algorithm} {expected}, and has {digest.hexdigest()}."
        remedy = f"Check the mirror. If the file has really changed, give {self.name} its own src in downloads."
        return None if digest.hexdigest() == expected else StackError("download-corrupt", message, remedy)

    @property
    def _location(self) -> str:
        """What a source file says must not lead to other files of the machine that fetches."""
        template = self.declared.get("git") or self.declared["src"]
        location, fixed = self._filled(template), PLACEHOLDER.split(template)[0]
        if location == template or re.match("https?://", location):
            return location
        if not fixed or ".." in location[len(fixed) :].split("/"):
            raise self._bad(f"{redact_text(location)} is not an http or https address")
        return location

    @property
    def _ref(self) -> str:
        ref = self._filled(self.declared.get("ref", ""))
        if ref.startswith("-"):
            raise self._bad(f"{ref} is not a ref")
        return ref

    def _filled(self, template: str, more: dict[str, str] | None = None) -> str:
        values = {**(more or {}), **self.values}
        return PLACEHOLDER.sub(lambda match: values.get(match.group(1), ""), template)

    def _inside(self, path: str) -> str:
        if os.path.isabs(path) or os.path.normpath(path).split("/")[0] in (".", ".."):
            raise self._bad(f"{path} is not a path inside the source")
        return os.path.normpath(path)

    def _bad(self, why: str) -> StackError:
        return StackError("bad-recipe", f"In the download {self.name} of {self.build.name}, {why}.", "Correct it.")


def lock_prefix(spec: Spec) -> str:
    return f"{spec.name} downloads "


def find(spec: Spec, source: Path | None, machine: str) -> list[Download]:
    """With no `source`, only those that the recipe names by itself."""
    found: list[Download] = []
    for name, declared in spec.downloads.items():
        spelt = declared["machines"].get(machine) if "machines" in declared else machine
        if spelt and (source or "read_from" not in declared):
            pins = _pins(spec, name, source) if source and "read_from" in declared else [{}]
            found += [Download(spec, name, {"machine": spelt, **values}) for values in pins]
    return found


def from_origin(build: Spec, origin: Origin) -> Download:
    spec = next(each for each in build.family() if each.name == origin["build"] and origin["name"] in each.downloads)
    return Download(spec, origin["name"], origin["values"])


def _pins(spec: Spec, name: str, source: Path) -> list[dict[str, str]]:
    declared = spec.downloads[name]
    place = declared["read_from"]
    if "matching" in place:
        pins = list(_matches(place["matching"], read_text(source / place["file"]) or ""))
    else:
        pins = [{"value": value} for value in filter(None, [read_value(source, place)])]
    if not pins and not declared.get("optional"):
        message = f"The source of {spec.name} does not say in {place['file']} which {name} it downloads."
        remedy = f"The recipe may be for another version. Correct version, or set downloads: {{{name}: false}}."
        raise StackError("unknown-ref", message, remedy)
    only, skip = declared.get("only"), declared.get("skip", ())
    return [each for each in pins if each.get("name") not in skip and (not only or each.get("name") in only)]


def _matches(pattern: str, text: str) -> Iterator[dict[str, str]]:
    """The first for each `name`, and so the very first if the pattern has no such group."""
    seen = set()
    for match in re.finditer(pattern, text.replace("\r\n", "\n"), re.MULTILINE):
        values = {"value": match.group(1 if match.re.groups else 0) or "", **match.groupdict("")}
        if values.get("name") not in seen:
            seen.add(values.get("name"))
            yield values
