"""Reads what a package index lists (PEP 503), or a place of pip's `find-links`, the way pip reaches it."""

from __future__ import annotations

import html.parser
import http.client
import json
import netrc
import os
import re
import time
import urllib.error
from pathlib import Path
from typing import Collection, Iterable, Mapping, NamedTuple
from urllib.parse import quote, urldefrag, urljoin, urlsplit

from .._base.errors import StackError
from .._base.files import read_text
from .._base.redact import redact_text
from .._base.versions import fields
from .http import request
from .network import addresses
from .pip_settings import is_on, local_path, main_index

_CLAUSE = re.compile(r"(~=|===?|!=|[<>]=?)\s*v?(\d+(?:\.\d+)*)(\.\*)?[\w.]*")
_JSON = "application/vnd.pypi.simple.v1+json"
_TRIES = 3
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_REMEDY = (
    "Check the index's address, the proxy and the certificate authorities. "
    "Credentials go in the address, as in https://USER:TOKEN@HOST/simple, or in ~/.netrc."
)


class Link(NamedTuple):
    url: str
    sha256: str | None
    yanked: bool = False
    requires_python: str = ""
    uploaded: str = ""
    """The time in ISO 8601 and UTC, if the page tells it."""

    def supports(self, python: str) -> bool:
        """As pip does, it passes over a `requires-python` that cannot be read. `python` may lack its last field."""
        clauses = [_CLAUSE.fullmatch(each.strip()) for each in self.requires_python.split(",") if each.strip()]
        return not (python and all(clauses)) or all(_holds(python, *each.groups()) for each in clauses if each)


def environment(env: Mapping[str, str], pip_settings: Mapping[str, str]) -> dict[str, str]:
    """`env` with pip's own certificates and proxy."""
    result = dict(env)
    if os.path.isfile(pip_settings.get("cert", "")):
        result["SSL_CERT_FILE"] = pip_settings["cert"]
    if pip_settings.get("proxy"):
        result.update(dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), pip_settings["proxy"]))
    return result


def links(
    page: str,
    env: Mapping[str, str],
    mirrors: Mapping[str, list[str]] | None = None,
    absent: Collection[int] = (404,),
    dated: bool = False,
) -> list[Link]:
    """Of an address or a path. A page that is not there, or answers with a status in `absent`, has none.

    `dated` asks for the page as JSON (PEP 691), since most indexes tell upload times only there.
    """
    path = local_path(page)
    if path:
        return _local_links(path)
    urls = [with_credentials(url, (), env) for url in addresses(page, mirrors)]
    return _fetched_links(urls, env, absent, f"{_JSON}, text/html;q=0.5" if dated else "text/html")


def project_pages(name: str, settings: Mapping[str, str]) -> list[str]:
    """Where pip, with these settings, looks for a project."""
    no_index = is_on(settings.get("no-index"))
    indexes = [] if no_index else [main_index(settings), *settings.get("extra-index-url", "").split()]
    return [*settings.get("find-links", "").split(), *(f"{index.rstrip('/')}/{name}/" for index in indexes)]


def require_access(name: str, settings: Mapping[str, str], env: Mapping[str, str]) -> None:
    """Raises if an index turns this machine away. pip takes that for a package that the index does not have."""
    env = environment(env, settings)
    for page in (each for each in project_pages(name, settings) if not local_path(each)):
        try:
            request("GET", with_credentials(page, (), env), {"Accept": "text/html"}, env).close()
        except (OSError, ValueError, http.client.HTTPException) as error:
            # PyTorch's index answers 403 for a package that it lacks, so that counts only where credentials are given.
            status = getattr(error, "code", None)
            if status == 401 or (status == 403 and redact_text(page) != page):
                what = "the credentials" if "@" in page else "a request without credentials"
                message = f"The index refused {what}: {page} answered HTTP {status}."
                remedy = "Put a valid login in its address, as in https://USER:TOKEN@HOST/simple, or in ~/.netrc."
                raise StackError("index-unauthorized", redact_text(message), remedy) from None


def _holds(python: str, operator: str, version: str, wildcard: str | None) -> bool:
    named = fields(version)
    own, bound = (*fields(python), 99, 99)[:3], (*named, 0, 0)[:3]
    if operator == "~=":
        return own >= bound and own[: len(named) - 1] == named[:-1]
    if operator in ("==", "===", "!="):
        return (own[: len(named)] == named if wildcard else own == bound) == (operator != "!=")
    return {"<": own < bound, "<=": own <= bound, ">": own > bound, ">=": own >= bound}[operator]


def with_credentials(url: str, indexes: Iterable[str], env: Mapping[str, str]) -> str:
    """`url` with those of an index on the same server, or else those in `.netrc`. Links rarely repeat them."""
    parts = urlsplit(url)
    if "@" in parts.netloc or not parts.hostname:
        return url
    for index in map(urlsplit, indexes):
        userinfo, _unused, host = index.netloc.rpartition("@")
        if userinfo and (index.scheme, host) == (parts.scheme, parts.netloc):
            return parts._replace(netloc=index.netloc).geturl()
    try:
        user, _unused, password = netrc.netrc(env.get("NETRC") or os.path.expanduser("~/.netrc")).hosts[parts.hostname]
    except (OSError, ValueError, KeyError, netrc.NetrcParseError):
        return url
    return parts._replace(netloc=f"{quote(user, safe='')}:{quote(password or '', safe='')}@{parts.netloc}").geturl()


class _Page(html.parser.HTMLParser):
    def __init__(self, url: str, text: str) -> None:
        super().__init__()
        self.links: list[Link] = []
        self._base = url
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        href = attributes.get("href")
        if href and tag == "base":
            self._base = urljoin(self._base, href)
        elif href and tag == "a":
            url, fragment = urldefrag(urljoin(self._base, href))
            kind, _unused, digest = fragment.partition("=")
            self.links.append(
                Link(
                    url,
                    digest.lower() if kind == "sha256" else None,
                    "data-yanked" in attributes,
                    attributes.get("data-requires-python") or "",
                    attributes.get("data-upload-time") or "",
                )
            )


def _json_links(url: str, text: str) -> list[Link]:
    try:
        return [
            Link(
                urldefrag(urljoin(url, file["url"]))[0],
                (file.get("hashes") or {}).get("sha256", "").lower() or None,
                bool(file.get("yanked")),
                file.get("requires-python") or "",
                file.get("upload-time") or "",
            )
            for file in json.loads(text)["files"]
        ]
    except (KeyError, TypeError, AttributeError):
        raise ValueError("its JSON is no list of files") from None


def _local_links(path: Path) -> list[Link]:
    page = path / "index.html" if path.is_dir() else path
    if page.is_file() and page.suffix in (".html", ".htm"):
        listed = _Page(page.as_uri(), read_text(page) or "").links
    else:
        listed = []
    files = {file.as_uri() for file in (path, *path.glob("*")) if file.is_file()}
    return [*listed, *(Link(url, None) for url in sorted(files - {link.url for link in listed}))]


def _fetched_links(urls: list[str], env: Mapping[str, str], absent: Collection[int], accept: str) -> list[Link]:
    """From the first of the mirrors that has the page. All are tried again after a failure that may pass."""
    for attempt in range(_TRIES):
        time.sleep(attempt / 2)
        may_pass = False
        for url in urls:
            try:
                with request("GET", url, {"Accept": accept}, env) as response:
                    text, is_json = (
                        response.read().decode("utf-8", "replace"),
                        _JSON in response.headers.get("Content-Type", ""),
                    )
                    found = _json_links(response.url, text) if is_json else _Page(response.url, text).links
                return [link._replace(url=with_credentials(link.url, [url], env)) for link in found]
            except urllib.error.HTTPError as error:
                if error.code in absent and url == urls[-1]:
                    return []
                problem = f"answered HTTP {error.code} {error.reason}"
                may_pass |= error.code in _PASSING_STATUSES
            except (OSError, ValueError, http.client.HTTPException) as error:
                problem, may_pass = f"cannot be reached: {getattr(error, 'reason', error)}", True
        if not may_pass:
            break
    raise StackError("network-failure", redact_text(f"The index page {urls[-1]} {problem}."), _REMEDY)
