"""Mirrors, the proxy, package indexes and private CAs, for our own downloads and for the host's tools."""

from __future__ import annotations

import ssl
from pathlib import Path
from typing import Mapping

from .._base.files import read_text, sha256_data, write_text
from .._base.options import Args

_CA_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "PIP_CERT",
    "GIT_SSL_CAINFO",
    "CONDA_SSL_VERIFY",
    "MAMBA_SSL_VERIFY",
)
OFFLINE = {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1", "CONDA_OFFLINE": "true", "GIT_ALLOW_PROTOCOL": "file"}
"""For a run from a bundle."""
_SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")


def addresses(url: str, mirrors: Mapping[str, list[str]] | None) -> list[str]:
    """Where to try `url`, in order. The longest matching prefix wins, and its mirrors replace the origin."""
    origin = max((origin for origin in mirrors or {} if url.startswith(origin)), key=len, default=None)
    if not mirrors or origin is None:
        return [url]
    return [mirror + url[len(origin) :] for mirror in mirrors[origin]] or [url]


def environment(base: Mapping[str, str], params: Args, ca_text: str | None, folder: Path) -> dict[str, str]:
    """`base` with the network settings in the variables that pip, conda, git, apt and dnf read."""
    env = dict(base)
    proxy = params.get("proxy") or {}
    if proxy.get("url"):
        env.update(dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), proxy["url"]))
    if proxy.get("no_proxy") is not None:
        env.update(dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(proxy["no_proxy"])))
    indexes = params.get("indexes") or {}
    if indexes.get("url"):
        env["PIP_INDEX_URL"] = addresses(indexes["url"], params.get("mirrors"))[0]
    if indexes.get("extra"):
        env["PIP_EXTRA_INDEX_URL"] = " ".join(addresses(url, params.get("mirrors"))[0] for url in indexes["extra"])
    if ca_text:
        env.update(dict.fromkeys(_CA_VARIABLES, str(_ca_bundle(ca_text, folder))))
    return env


def _ca_bundle(ca_text: str, folder: Path) -> Path:
    """The host's CAs plus the private ones: most tools take one file, which replaces their own."""
    candidates = (ssl.get_default_verify_paths().cafile or "", *_SYSTEM_BUNDLES)
    text = next(filter(None, map(read_text, candidates)), "") + "\n" + ca_text
    path = folder / f"ca-{sha256_data(text)[:16]}.pem"
    if read_text(path) != text:
        write_text(path, text)
    return path
