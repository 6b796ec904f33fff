"""Resolves with the real uv, for a host that exists only as a survey."""

from pathlib import Path

from ansible_collections.gpufleet.stack.plugins.plugin_utils._packages.resolution import Resolving
from ansible_collections.gpufleet.stack.plugins.plugin_utils._transport.store import Store


def resolving(folder: Path) -> Resolving:
    """It reads each page of an index once."""
    (folder / "run").mkdir(parents=True, exist_ok=True)
    return Resolving(Store(str(folder / "store"), None, lambda message: None), {}, folder / "run")


def survey(settings: dict[str, str], python: str = "3.10.14", installed: dict[str, str] | None = None) -> dict:
    return {
        "python": python,
        "abi": "cpython-310-x86_64-linux-gnu",
        "machine": "x86_64",
        "glibc": "2.35",
        "settings": settings,
        "constraints": [],
        "pins": [],
        "installed": {name: {"version": version, "requires": []} for name, version in (installed or {}).items()},
        "built": [],
        "vendors": {},
        "folders": {},
    }


def versions(resolution: dict) -> dict[str, str]:
    assert (resolution["problem"], resolution["unchecked"]) == (None, ""), (
        resolution["problem"] or resolution["unchecked"]
    )
    return {name: each["version"] for name, each in resolution["packages"].items()}
