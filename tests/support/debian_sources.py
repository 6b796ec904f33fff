"""Projects' own source archives, as Debian 13 keeps them."""

import hashlib
from pathlib import Path

from support.cache import cached
from support.hosts import Host

_FETCH = """
sed -n 's/^deb /deb-src /p' /etc/apt/sources.list | head -n 1 > /tmp/sources.list
options='-o Dir::Etc::SourceList=/tmp/sources.list -o APT::Sandbox::User=root'
apt-get $options update && cd /out && apt-get $options source --tar-only --download-only {package}
"""


def debian_source(package: str, archive: str, sha256: str) -> Path:
    def fetch(folder: Path) -> None:
        with Host(release=13, shares={folder: "/out"}) as host:
            host.run(_FETCH.format(package=package))
        assert hashlib.sha256((folder / archive).read_bytes()).hexdigest() == sha256

    return cached(f"{package}-{sha256[:8]}", fetch) / archive
