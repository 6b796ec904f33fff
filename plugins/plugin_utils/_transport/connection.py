"""How Ansible reached a host, with templates and `-e` resolved, so that testinfra can follow. Passwords stay out."""

from __future__ import annotations

import os
import shlex
from typing import Any

from ansible import constants
from ansible.plugins.connection import ConnectionBase

from .._config.inputs import plain


def describe_connection(connection: ConnectionBase) -> dict[str, object]:
    become = connection.become
    user = connection.get_option("remote_user") if connection.has_option("remote_user") else None
    user = user or getattr(connection, "default_user", None)
    if become and become.get_option("become_user") == user and not constants.BECOME_ALLOW_SAME_USER:
        become = None  # Ansible does not call sudo then, so the host may have none.
    described = {"transport": connection.transport.rpartition(".")[2], "become": bool(become), "sudo_user": None}
    if become and become.name == "sudo" and not become.get_option("become_pass"):
        described["sudo_user"] = become.get_option("become_user")
    if described["transport"] == "ssh":
        described.update(
            host=connection.get_option("host"),
            password=bool(connection.get_option("password")),
            ssh_arguments=_ssh_arguments(connection),
        )
    return plain(described)


def _ssh_arguments(connection: Any) -> list[str]:
    """In Ansible's order, since ssh takes the first value that it is given."""
    option = connection.get_option
    words = ["-o", "BatchMode=yes", *shlex.split(option("ssh_args") or "")]
    if not option("host_key_checking"):
        words += ["-o", "StrictHostKeyChecking=no"]
    for flag, name in (("-p", "port"), ("-l", "remote_user"), ("-i", "private_key_file")):
        if option(name):
            words += [flag, os.path.expanduser(str(option(name)))]
    words += shlex.split(f"{option('ssh_common_args') or ''} {option('ssh_extra_args') or ''}")
    if connection.control_path:  # Its connection is still open, and saves a handshake for each command.
        path = connection.control_path % {"directory": os.path.expanduser(option("control_path_dir"))}
        words += ["-o", f'ControlPath="{path}"']
    return words
