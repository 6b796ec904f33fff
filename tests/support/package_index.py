"""Publishes packages on a FileServer as a PEP 503 index."""

import hashlib
from pathlib import Path
from urllib.parse import quote

from packaging.utils import parse_sdist_filename, parse_wheel_filename

from support.servers import FileServer


def publish(server: FileServer, index: str, *packages: Path, day: str = "") -> str:
    """Adds wheels and sdists to the index at the path `index`, and returns its address. `day` is of the upload."""
    uploaded = f' data-upload-time="{day}T12:00:00Z"' if day else ""
    for package in packages:
        project = (parse_wheel_filename if package.suffix == ".whl" else parse_sdist_filename)(package.name)[0]
        server.add(package, f"{index}/{project}/{package.name}")
        digest = hashlib.sha256(package.read_bytes()).hexdigest()
        with (server.folder / index / project / "index.html").open("a") as page:
            print(f'<a href="{quote(package.name)}#sha256={digest}"{uploaded}>{package.name}</a>', file=page)
    return f"{server.url}/{index}"
