"""Brings back a receipt's damaged Python packages, at the releases that they had."""

from __future__ import annotations

from typing import Mapping

from .._facts.distributions import name_of
from .._runtime import artifacts
from .._state import python_packages
from .._state.python_packages import Details
from .._state.receipts import Receipt
from .._tools import supplies
from .._tools.supplies import PackageFile
from .package_changes import PackageChange


class Repair:
    def __init__(self, change: PackageChange, receipt: Receipt, addressed: Mapping[str, str]) -> None:
        """Fetches their files. `addressed` has the requirements of the packages that no index has."""
        session, self._change = change.session, change
        versions, origins = python_packages.versions(receipt.details), receipt.details_as(Details).get("origins", {})
        self.names = python_packages.damaged(receipt)
        self._files: list[PackageFile] = []
        for name in (each for each in self.names if each in origins):
            path = artifacts.stored(session, origins[name]["url"], origins[name]["sha256"])
            self._files += [PackageFile(name, versions[name], path, origins[name])] if path else []
        lacking = [name for name in self.names if all(file.name != name for file in self._files)]
        pins = {name: f"{name}=={versions[name]}" for name in lacking}
        asked = [pin for name, pin in pins.items() if name not in addressed]
        if self.names:
            self._supply = supplies.fetch(session, {"python": change.python, "requirements": asked, "again": True})
            self._files += self._supply.files
        self._left = [
            addressed.get(name, pin) for name, pin in pins.items() if all(file.name != name for file in self._files)
        ]

    def run(self, env: Mapping[str, str]) -> None:
        self._change.install(self._files)
        if self._left:
            names, env = list(map(name_of, self._left)), {**env, **self._supply.offer["variables"]}
            self._change.pip_install(
                ["--force-reinstall", "--no-deps", *self._left], f"Repairing {', '.join(names)}", env, names
            )
