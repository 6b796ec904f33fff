"""One HTTP request, through the proxy, with credentials that do not follow a redirect to another host."""

from __future__ import annotations

import base64
import encodings.idna  # noqa: F401  # pylint: disable=unused-import  # Loaded now: sockets import it lazily.
import http.client
import ssl
import urllib.error
import urllib.request
from typing import Any, Iterable, Mapping
from urllib.parse import quote, unquote, urljoin, urlsplit

_REDIRECTS = 10
_STALL_SECONDS = 30


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


def request(
    method: str, url: str, headers: Mapping[str, str], env: Mapping[str, str], body: Iterable[bytes] | None = None
) -> http.client.HTTPResponse:
    """One with a body follows no redirect."""
    credentials: dict[tuple[str, str], str] = {}
    for _hop in range(_REDIRECTS):
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise ValueError(f"only http and https can be downloaded, not {parts.scheme or 'a path'}")
        userinfo, _unused, host = parts.netloc.rpartition("@")
        if userinfo:
            pair = unquote(userinfo if ":" in userinfo else f"{userinfo}:")
            credentials[parts.scheme, host] = "Basic " + base64.b64encode(pair.encode()).decode()
        url = parts._replace(netloc=host, path=quote(parts.path, safe="/%+:@,;=~!$&'()*")).geturl()
        asked = urllib.request.Request(url, body, headers={"User-Agent": "gpufleet", **headers}, method=method)
        if (parts.scheme, host) in credentials:
            asked.add_header("Authorization", credentials[parts.scheme, host])
        try:
            return _opener(parts.scheme, host, env).open(asked, timeout=_STALL_SECONDS)
        except urllib.error.HTTPError as error:
            if body or error.code not in (301, 302, 303, 307, 308) or "Location" not in error.headers:
                raise
            url = urljoin(url, error.headers["Location"])
    raise ValueError(f"more than {_REDIRECTS} redirects")


def _opener(scheme: str, host: str, env: Mapping[str, str]) -> urllib.request.OpenerDirector:
    def setting(name: str) -> str:
        return env.get(name) or env.get(name.upper()) or ""

    proxy = setting(f"{scheme}_proxy")
    if urllib.request.proxy_bypass_environment(host, {"no": setting("no_proxy")}):  # type: ignore[attr-defined]
        proxy = ""
    handlers = [_NoRedirect(), urllib.request.ProxyHandler({scheme: proxy} if proxy else {})]
    if scheme == "https":
        handlers.append(
            urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=env.get("SSL_CERT_FILE")))
        )
    return urllib.request.build_opener(*handlers)
