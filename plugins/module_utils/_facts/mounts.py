"""Tells whether paths on two hosts are one folder, without writing there."""

from __future__ import annotations

import os
import re

from .._base.files import read_text, sha256_data

# Their source names the same files on every host. Any other file system is its own machine's.
_NETWORK_TYPES = re.compile(r"nfs\d?|cifs|smb\d?|lustre|gpfs|ceph|beegfs|panfs|wekafs|fuse\.(glusterfs|sshfs|juicefs)")


def folder_identity(path: str) -> str:
    """Equal on two hosts if the folder, which need not exist yet, is the same."""
    boot = read_text("/proc/sys/kernel/random/boot_id") or os.uname().nodename
    return sha256_data(locate(os.path.realpath(path), read_text("/proc/self/mountinfo") or "", boot))[:32]


def locate(path: str, mountinfo: str, boot: str) -> tuple[str, str]:
    """The file system that holds `path`, and the path within it."""
    system, inner, depth = f"{boot} {os.uname().nodename}", path, -1
    pattern = r"^\d+ \d+ (\S+) (\S+) (\S+) .*? - (\S+) (\S*)"
    for fields in re.findall(pattern, mountinfo, re.MULTILINE):
        device, root, point, kind, source = map(_unescaped, fields)
        point = point.rstrip("/")
        # A later mount on the same point hides an earlier one.
        if f"{path}/".startswith(f"{point}/") and len(point) >= depth:
            depth, inner = len(point), root + path[len(point) :]
            system = f"{boot} {device}"
            if _NETWORK_TYPES.fullmatch(kind):
                # Hosts may mount different levels of one export. Its source then includes `root`.
                server, colon, export = source.partition(":/")
                system, inner = (server, f"/{export}{path[len(point) :]}") if colon else (source, inner)
    return system, re.sub("/+", "/", inner)


def _unescaped(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match.group(1), 8)), field)
