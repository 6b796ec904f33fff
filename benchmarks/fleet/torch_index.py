"""PyTorch and all that it needs, on a package index on loopback."""

from __future__ import annotations

import collections
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from support.cache import cached
from support.commands import execute
from support.package_index import publish
from support.pytorch import TORCH
from support.servers import FileServer
from support.servers.base import Exchange

LARGE = os.environ.get("GPUFLEET_BENCH_PACKAGE", TORCH)
SMALL, NEWER_SMALL = "six==1.16.0", "six==1.17.0"
PYTHON_OF_HOSTS = "3.11"


class TorchIndex(FileServer):
    """It counts what it sends of the wheels."""

    def __init__(self, folder: Path, python: str, also: Iterable[str] = ()) -> None:
        super().__init__(folder)
        wheels = [*_wheels(LARGE, python), *_wheels(SMALL, python)]
        others = [wheel for requirement in (NEWER_SMALL, *also) for wheel in _wheels(requirement, python)]
        self.index = publish(self, "simple", *{wheel.name: wheel for wheel in (*wheels, *others)}.values())
        self.size = sum(wheel.stat().st_size for wheel in wheels)
        self.downloads: list[str] = []
        self.responses: list[int] = []

    def stack(self, small: str = SMALL) -> dict[str, Any]:
        return {"gpufleet_python": {}, "gpufleet_pip": [LARGE, small], "gpufleet_indexes": {"url": self.index}}

    def most_downloads(self) -> int:
        return max(collections.Counter(self.downloads).values(), default=0)

    def take_copies_sent(self) -> float:
        """The bytes sent since the last call, over the size of one installation's wheels."""
        copies = sum(self.responses) / self.size
        self.responses.clear()
        if copies < 1:
            raise SystemExit(f"Only {copies:.1%} of the wheels came from the index, so there was another source.")
        return copies

    def _send_body(self, exchange: Exchange, file: Path, span: range, stall_after: int | None) -> None:
        if file.suffix == ".whl":
            self.responses.append(len(span))
            # A resolver's look at the metadata is a closed range, though it may cover all of a small wheel.
            if exchange.headers["Range"] in (None, "bytes=0-"):
                self.downloads.append(file.name)
        super()._send_body(exchange, file, span, stall_after)


def _wheels(requirement: str, python: str) -> list[Path]:
    def download(folder: Path) -> None:
        options = ["--only-binary=:all:", f"--python-version={python}", f"--dest={folder}"]
        execute(sys.executable, "-m", "pip", "download", *options, requirement)

    return sorted(cached(f"wheels-{requirement}-python{python}", download).glob("*.whl"))
