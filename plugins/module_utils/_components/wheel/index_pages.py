"""A wheelhouse as a static PEP 503 index, for pip's `--index-url` and `--find-links`."""

from __future__ import annotations

import html
from pathlib import Path
from typing import Iterable
from urllib.parse import quote

from ..._base.files import locked, read_text, write_text
from ..._base.names import normal_name
from ..._build.products import BuildCache, Product


def write(wheelhouse: Path) -> None:
    """To pip, one file name is one wheel. Of those that share a name, the one that was added last is listed."""
    with locked(wheelhouse):
        listed = {each.file.name: each for each in BuildCache(wheelhouse).products() if each.file.suffix == ".whl"}
        projects: dict[str, list[Product]] = {}
        for name in sorted(listed):
            projects.setdefault(normal_name(name.partition("-")[0]), []).append(listed[name])
        for name, products in projects.items():
            _write_page(wheelhouse / "simple" / name, (_link(each, "../../") for each in products))
        _write_page(wheelhouse / "simple", (f'<a href="{name}/">{name}</a>' for name in projects))
        _write_page(wheelhouse, (_link(listed[name], "") for name in sorted(listed)))


def _link(product: Product, up: str) -> str:
    python = product.provenance.get("requires_python")
    more = f' data-requires-python="{html.escape(python)}"' if python else ""
    address = f"{up}{product.key}/{quote(product.file.name)}#sha256={product.sha256}"
    return f'<a href="{address}"{more}>{html.escape(product.file.name)}</a>'


def _write_page(folder: Path, links: Iterable[str]) -> None:
    text = "\n".join(["<!DOCTYPE html>", "<html><body>", *(f"{link}<br>" for link in links), "</body></html>", ""])
    if read_text(folder / "index.html") != text:
        write_text(folder / "index.html", text)
