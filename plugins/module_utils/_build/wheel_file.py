"""Reads a wheel's metadata, and writes a copy with a local version label or more files."""

from __future__ import annotations

import base64
import csv
import email.parser
import hashlib
import io
import re
import zipfile
from pathlib import Path
from typing import IO, Mapping, Sequence

from .._base.errors import StackError
from .._base.files import BLOCK

KEPT = "kept"
_IMPORTABLE = re.compile(r"(?:[^/]+\.data/(?:pure|plat)lib/)?([A-Za-z_]\w*)(?:/__init__\.py|\.py|(?:\.[\w-]+)?\.so)")


class Wheel:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with zipfile.ZipFile(path) as archive:
                self.files = archive.namelist()
                name = next(name for name in self.files if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
                self.metadata_text = archive.read(name).decode("utf-8", "replace")
        except (zipfile.BadZipFile, StopIteration):
            raise StackError("bad-wheel", f"{path.name} is not a wheel with metadata.", "Check its build.") from None
        self.dist_info = name.partition("/")[0]
        self.metadata = email.parser.HeaderParser().parsestr(self.metadata_text)
        self.name, self.version = str(self.metadata["Name"]), str(self.metadata["Version"])

    @property
    def requirements(self) -> list[str]:
        """Without those of its extras."""
        return [str(each) for each in self.metadata.get_all("Requires-Dist") or () if "extra ==" not in each]

    def main_module(self) -> str | None:
        """The one that is named like the wheel, or the only one."""
        modules = {match.group(1) for match in map(_IMPORTABLE.fullmatch, self.files) if match}
        modules = {name for name in modules if name not in ("test", "tests") and not name.startswith(("__", "lib"))}
        alike = [name for name in modules if name.lower() == re.sub(r"[-.]", "_", self.name.lower())]
        return alike[0] if alike else modules.pop() if len(modules) == 1 else None

    def amended(self, folder: Path, label: str, programs: Sequence[Path], kept: Mapping[str, Path]) -> Wheel:
        """A copy in `folder`. `label` takes the place of any that the project gave itself."""
        version = f"{self.version.partition('+')[0]}+{label}" if label else self.version
        old = self.dist_info[: -len(".dist-info")]
        new = f"{old.partition('-')[0]}-{version}"
        name, _unused, *tags = self.path.name.split("-")
        path = folder / "-".join([name, version, *tags])
        folder.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(self.path) as source, zipfile.ZipFile(path, "w") as copy:
            rows = []
            for member in source.infolist():
                if member.is_dir() or member.filename.startswith(f"{self.dist_info}/RECORD"):
                    continue
                moved = member.filename.startswith((f"{old}.dist-info/", f"{old}.data/"))
                renamed = new + member.filename[len(old) :] if moved else member.filename
                content: IO[bytes] = source.open(member)
                if member.filename == f"{self.dist_info}/METADATA":
                    line = f"Version: {version}".encode()
                    content = io.BytesIO(re.sub(rb"(?m)^Version:[^\r\n]*", line, content.read(), count=1))
                rows.append(_write(copy, renamed, content, member.external_attr, member.file_size))
            added = {f"{new}.data/scripts/{program.name}": program for program in programs}
            added.update({f"{new}.dist-info/{KEPT}/{name}": file for name, file in kept.items()})
            for renamed in sorted(set(added).difference(copy.namelist())):
                status = added[renamed].stat()
                rows.append(_write(copy, renamed, added[renamed].open("rb"), status.st_mode << 16, status.st_size))
            record = io.StringIO()
            csv.writer(record, lineterminator="\n").writerows([*rows, (f"{new}.dist-info/RECORD", "", "")])
            _write(copy, f"{new}.dist-info/RECORD", io.BytesIO(record.getvalue().encode()), 0o100644 << 16, 0)
        return Wheel(path)


def _write(archive: zipfile.ZipFile, name: str, content: IO[bytes], attributes: int, size: int) -> tuple[str, str, int]:
    """Returns the member's row of RECORD."""
    member, digest = zipfile.ZipInfo(name), hashlib.sha256()
    member.external_attr, member.compress_type, member.file_size = attributes, zipfile.ZIP_DEFLATED, size
    with content, archive.open(member, "w") as stream:
        for block in iter(lambda: content.read(BLOCK), b""):
            stream.write(block)
            digest.update(block)
    return name, "sha256=" + base64.urlsafe_b64encode(digest.digest()).decode().rstrip("="), member.file_size
