"""How much there is to download."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

from ...module_utils._net import http
from ...module_utils._net.pip_settings import local_path
from .tasks import Chosen

_PARALLEL_REQUESTS = 8


def total(files: Iterable[Chosen], env: Mapping[str, str]) -> int:
    """A file whose size cannot be found out counts as nothing."""

    def size(file: Chosen) -> int:
        path = local_path(file["url"])
        try:
            if path:
                return os.path.getsize(path)
            with http.request("HEAD", file["url"], {}, env) as response:
                return int(response.headers["Content-Length"] or 0)
        except (OSError, ValueError, HTTPException):
            return 0

    with ThreadPoolExecutor(_PARALLEL_REQUESTS) as pool:
        return sum(pool.map(size, files))
