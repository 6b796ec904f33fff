"""Recognises a build that failed on a download of its own, and finds the address in its output."""

from __future__ import annotations

import re

from ..._base.errors import StackError
from ..._base.redact import redact_text
from ..._tools.failures import is_network_failure, last_words
from ..spec import without_credentials

_ADDRESS = r"(?:https?|ftp|git|ssh)://[^\s'\"<>`]*[^\s'\"<>`.,:;)\]]"
_CLONE = re.compile(rf"(?:Failed to clone repository:|fatal: (?:unable to access|repository|clone of))\s+'({_ADDRESS})")
_FILE = re.compile(rf"error: downloading\s+'({_ADDRESS})")
_REFUSED = re.compile(r"HTTP Error 40\d|returned error: 40\d|ERROR 40\d:|unable to resolve host|NewConnectionError")
_PIP = re.compile(
    r"(?:Could not find a version that satisfies the requirement|No matching distribution found for) (\S+)"
)
_HOST = re.compile(r"(?:resolve host(?: address)?:? |ConnectionPool\(host=)['\u2018]?([\w.-]+)")
_FETCHING = re.compile(rf"(?i)(?:download|fetch|retriev|clon|curl|wget|^--\d{{4}}-).*?({_ADDRESS})", re.MULTILINE)


def failure(doing: str, output: str) -> StackError | None:
    """None unless the output shows that a download failed, and which."""
    output = last_words(output)
    clone, file = _CLONE.findall(output), _FILE.findall(output)
    if clone:
        return _error(doing, clone[-1].rstrip("/"), "{git: ADDRESS, ref: TAG}")
    if not (file or is_network_failure(output) or _REFUSED.search(output)):
        return None
    package = _PIP.search(output)
    if package and not file:
        message = f"{doing} failed, since its own pip could not download {package.group(1)}."
        return StackError("network-failure", message, "Add it to requirements, and it is installed beforehand.")
    address = file or _FETCHING.findall(output) or _HOST.findall(output)
    return _error(doing, address[-1], "{src: ADDRESS, to: PATH}") if address else None


def _error(doing: str, address: str, example: str) -> StackError:
    address = redact_text(without_credentials(address))
    remedy = (
        f"Declare it in the wheel's entry or recipe, as in downloads: {{NAME: {example}}}. It then comes through "
        "gpufleet_mirrors, the store or a bundle; see docs/recipes.md. Or let the build reach it, with gpufleet_proxy."
    )
    return StackError("network-failure", f"{doing} failed, since it could not download {address}.", remedy)
