"""Uploads a wheel with the form that PyPI, devpi, pypiserver, Nexus and Artifactory all take."""

from __future__ import annotations

import os
import urllib.error
from collections.abc import Iterator, Mapping
from http.client import HTTPException
from pathlib import Path

from ...module_utils._base.errors import StackError
from ...module_utils._base.files import BLOCK, sha256_file
from ...module_utils._base.redact import redact_text
from ...module_utils._build.wheel_file import Wheel
from ...module_utils._net import http

_LISTED_FIELDS = {"classifier": "classifiers", "project_url": "project_urls"}
_SIGNS_OF_A_DUPLICATE = ("already exist", "updating asset", "overwrite artifact", "already been taken")


def upload(path: Path, url: str, env: Mapping[str, str]) -> str | None:
    """Returns a warning if the index has a file of that name already, which an index never replaces."""
    boundary, shown = os.urandom(16).hex(), redact_text(url)
    parts = [f'name="{name}"\r\n\r\n{value}\r\n' for name, value in _fields(path)]
    parts.append(f'name="content"; filename="{path.name}"\r\nContent-Type: application/octet-stream\r\n\r\n')
    head = "".join(f"--{boundary}\r\nContent-Disposition: form-data; {part}" for part in parts).encode()
    tail = f"\r\n--{boundary}--\r\n".encode()

    def body() -> Iterator[bytes]:
        yield head
        with open(path, "rb") as stream:
            yield from iter(lambda: stream.read(BLOCK), b"")
        yield tail

    length = len(head) + path.stat().st_size + len(tail)
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}", "Content-Length": str(length)}
    try:
        http.request("POST", url, headers, env, body()).close()
    except urllib.error.HTTPError as error:
        said = f"{error.reason} {error.read(4096).decode('utf-8', 'replace')}".lower()
        if error.code == 409 or any(sign in said for sign in _SIGNS_OF_A_DUPLICATE):
            return f"{shown} has {path.name} already, and keeps that one. To publish this build too, give it a label."
        remedy = "Check the upload address, and the user and password in it."
        raise StackError(
            "upload-failed", f"{shown} refused {path.name}: HTTP {error.code} {error.reason}.", remedy
        ) from None
    except (OSError, ValueError, HTTPException) as error:
        message = f"Cannot upload {path.name} to {shown}: {getattr(error, 'reason', error)}."
        raise StackError("upload-failed", message, "The controller uploads. Check that it reaches the index.") from None
    return None


def _fields(path: Path) -> Iterator[tuple[str, str]]:
    yield from ((":action", "file_upload"), ("protocol_version", "1"), ("filetype", "bdist_wheel"))
    yield from (("pyversion", path.name.split("-")[-3]), ("sha256_digest", sha256_file(path)))
    for header, value in Wheel(path).metadata.items():
        name = header.lower().replace("-", "_")
        yield _LISTED_FIELDS.get(name, name), str(value)
