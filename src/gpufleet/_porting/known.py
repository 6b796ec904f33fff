"""What the catalog knows about packages that their wheels do not tell."""

from __future__ import annotations

from dataclasses import dataclass
from fnmatch import fnmatchcase

from .._collection import Catalog, Options, read_options

_KEYS: Options = {
    "vendor": {"type": "str"},
    "usable": {"type": "str"},
    "git": {"type": "str"},
    "ref": {"type": "str", "default": "v{version}"},
    "build": {"type": "list", "elements": "str", "default": []},
    "recipe": {"type": "str"},
    "env": {"type": "dict"},
    "note": {"type": "str"},
}


@dataclass(frozen=True)
class Known:
    vendor: str | None
    usable: str | None
    git: str | None
    ref: str
    build: list[str]
    recipe: str | None
    env: dict[str, str] | None
    note: str | None


class KnownPackages:
    def __init__(self, catalog: Catalog) -> None:
        self._entries = {
            str(pattern): Known(**read_options(_KEYS, entry or {}, f"porting.yml: {pattern}"))
            for pattern, entry in catalog.document("porting").items()
        }
        self._nothing = Known(**read_options(_KEYS, {}, "porting.yml"))

    def __getitem__(self, name: str) -> Known:
        matching = (entry for pattern, entry in self._entries.items() if fnmatchcase(name, pattern))
        return self._entries.get(name) or next(matching, self._nothing)
