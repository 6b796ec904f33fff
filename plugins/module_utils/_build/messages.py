"""What the controller tells a module that builds, and what that asks of it."""

from __future__ import annotations

from typing import Any, TypedDict

from .._facts.gpus import Gpu
from .products import Provenance
from .spec import Origin


class Order(TypedDict):
    python: str | None
    pins: dict[str, str]


class BuildPayload(TypedDict, total=False):
    build: dict[str, Any]
    """A `Spec`."""
    estimated_key: str
    gpus: list[Gpu]
    """Those of the host that it is for. With no driver, only the catalog knows their architectures."""
    staged: list[str]
    """Ids of receipts that are not active, and that it builds against all the same."""
    replacements: list[str]
    """Those of them that wait beside an installation of the same id."""
    stored_sources: list[str]
    order: Order
    """On a builder."""


class SourceRequest(TypedDict, total=False):
    kind: str
    source: str
    ref: str
    pin: str | None
    pip: dict[str, str]
    origin: Origin


class DownloadsRequest(TypedDict):
    kind: str
    origins: list[Origin]
    cache: str


class ProductRequest(TypedDict):
    """To `collect` or `publish` it."""

    kind: str
    build: str
    path: str
    provenance: Provenance


class PhaseReport(TypedDict):
    """Ends a call that only served an order."""

    build: str
    held: bool
    facts: dict[str, str]
    pins: dict[str, str]
    python: str | None
    notices: list[str]
