"""Keeps credentials out of logs, receipts and results."""

from __future__ import annotations

import re
from typing import Any, Iterable
from urllib.parse import unquote

MASK = "********"
# Masking a shorter secret wherever it occurs would garble version numbers and paths.
_SHORTEST_MASKED = 6
# The second form is a password with a slash that should have been escaped, and not a port before a path with an @.
_USERINFO = re.compile(r"(?<=://)(?<!ssh://)(?:[^/\s]+|[^/\s:@\[]+:(?!\d*/)[^\s@\"',]+)(?=@)")
_QUERY_SECRET = re.compile(
    r"(?i)([?&][\w-]{0,30}(?:token|signature|sig|key|auth|password|secret|credential)=)([^&\s\"']+)"
)
_CONDA_TOKEN = re.compile(r"(://[^/\s]+/t/)([\w-]{16,})(?=/)")


def redact_text(text: str, secrets: Iterable[str] = ()) -> str:
    if "://" in text:
        text = _CONDA_TOKEN.sub(rf"\1{MASK}", _USERINFO.sub(MASK, text))
    if "=" in text and ("?" in text or "://" in text):  # pip's and urllib3's errors give the path without its host
        text = _QUERY_SECRET.sub(rf"\1{MASK}", text)
    for secret in secrets:
        text = text.replace(secret, MASK)
    return text


def redact(value: Any, secrets: Iterable[str] = ()) -> Any:
    """A copy of JSON-like data without credentials."""
    if isinstance(value, str):
        return redact_text(value, secrets)
    if isinstance(value, dict):
        return {
            redact(key): dict.fromkeys(item, MASK) if key == "secret_env" and item else redact(item, secrets)
            for key, item in value.items()
        }
    if isinstance(value, (list, tuple)):
        return [redact(item, secrets) for item in value]
    return value


def secrets_in(value: Any) -> list[str]:
    """The passwords, tokens and `secret_env` values in JSON-like data, longest first, for masking in tools' output."""
    found = {line for secret in _walk(value) for line in secret.splitlines() if len(line) >= _SHORTEST_MASKED}
    return sorted(found - {MASK}, key=len, reverse=True)


def _walk(value: Any) -> Iterable[str]:
    if isinstance(value, str):
        for userinfo in _USERINFO.findall(value):
            password = userinfo.partition(":")[2] or userinfo
            yield from (password, unquote(password))
        yield from (secret for form in (_QUERY_SECRET, _CONDA_TOKEN) for _unused, secret in form.findall(value))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from map(str, item.values()) if key == "secret_env" and item else _walk(item)
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from _walk(item)
