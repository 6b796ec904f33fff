"""Membership of the groups that own /dev/kfd and /dev/dri/renderD*."""

from __future__ import annotations

from typing import Iterable

from ..._base.process import query
from ..._runtime.session import Session

GROUPS = ("render", "video")


def question(user: str) -> list[str]:
    """It also knows of users and groups that come from a directory service."""
    return ["id", "-Gn", "--", user]


def lacking(answer: str) -> list[str]:
    return [group for group in GROUPS if group not in answer.split()]


def join(session: Session, users: Iterable[str]) -> list[str]:
    """Says what it changed."""
    env = {**session.env, "PATH": f"{session.env.get('PATH', '/usr/bin')}:/usr/sbin:/sbin"}
    joined = []
    for user in users:
        for group in lacking(query(question(user)).output):
            session.run(["groupadd", "--force", "--system", group], f"Making the group {group}", env=env)
            session.run(["gpasswd", "--add", user, group], f"Adding {user} to {group}", env=env)
            joined.append(f"{user} joined {group}")
    if joined:
        session.warn(f"{', '.join(joined)}. That takes effect at the next login.")
    return joined
