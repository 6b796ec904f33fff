"""The `downloads` of a build: what its recipe and its user declare, laid over each other and checked."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, cast

from ...module_utils._base.errors import StackError
from ...module_utils._base.options import Args, Option, Options
from ...module_utils._build.downloads.finding import CHECKSUM, PLACEHOLDER
from ...module_utils._build.spec import Declared
from .._config.inputs import did_you_mean, read_options
from .recipes import given

_TEXT: Option = {"type": "str"}
_OPTIONS: Options = {
    **dict.fromkeys(("git", "ref", "src", "to"), _TEXT),
    **{name: {"type": "bool"} for name in ("submodules", "unpack", "optional")},
    **{name: {"type": "list", "elements": "str"} for name in ("only", "skip")},
    "checksum": {"type": "raw"},
    "machines": {"type": "dict"},
    "read_from": {"type": "dict", "options": {"file": {**_TEXT, "required": True}, "key": _TEXT, "matching": _TEXT}},
}
_TEMPLATES = ("git", "ref", "src", "checksum", "to", "upstream")


class Said(NamedTuple):
    """By one recipe, or by the user."""

    downloads: Mapping[str, object]
    find_file: Callable[[str], Path]


def merged(build: str, layers: Iterable[Said], with_version: Callable[[str], str]) -> dict[str, Declared]:
    found: dict[str, Args] = {}
    switches: dict[str, bool] = {}
    for layer in layers:
        for name, value in layer.downloads.items():
            where = f"{build}.downloads.{name}"
            if not (isinstance(value, Mapping | bool) and re.fullmatch(r"\w[\w-]*", str(name))):
                raise _bad(where, "give it a plain name, and options or false")
            options = given(read_options(_OPTIONS, value, where)) if isinstance(value, Mapping) else {}
            if name not in found and not options.keys() & {"git", "src"}:
                remedy = did_you_mean(name, found) if found else "Give it git or src."
                raise StackError("unknown-key", f"{build} has no download {name}.", remedy)
            found[name], switches[name] = _laid_over(found.get(name, {}), options, where, layer), value is not False
    return {
        name: _checked(options, f"{build}.downloads.{name}", with_version)
        for name, options in found.items()
        if switches[name]
    }


def _laid_over(earlier: Args, options: Args, where: str, layer: Said) -> Args:
    kinds = [kind for kind in ("git", "src") if kind in options]
    if len(kinds) > 1:
        raise _bad(where, "give git or src, and not both")
    if not kinds:
        return {**earlier, **options}
    location = options[kinds[0]].removeprefix("file://")
    if location.startswith("-"):
        raise _bad(where, "an address cannot start with a hyphen")
    if not re.match(r"[^/]+:|\{", location):
        location = str(layer.find_file(location))
    # A checksum is that of the file which it came with.
    outdated = ("git", "src", "checksum", *(("ref", "submodules") if kinds == ["src"] else ("unpack",)))
    kept = {key: value for key, value in earlier.items() if key not in outdated}
    return {"upstream": location, **kept, **options, kinds[0]: location}


def _checked(options: Args, where: str, with_version: Callable[[str], str]) -> Declared:
    options = {key: with_version(str(value).strip()) if key in _TEMPLATES else value for key, value in options.items()}
    foreign = options.keys() & ({"checksum", "unpack"} if "git" in options else {"ref", "submodules"})
    if foreign:
        raise _bad(where, f"{' and '.join(sorted(foreign))} cannot go with {'git' if 'git' in options else 'src'}")
    known = {"machine", *_read_names(options.get("read_from"), where)}
    if options.keys() & {"only", "skip"} and "name" not in known:
        raise _bad(where, "only and skip need a pattern with a group (?P<name>...) in read_from")
    for key in filter(options.__contains__, _TEMPLATES):
        allowed = known | {"address", "file"} if key == "to" else known
        if unknown := [name for name in PLACEHOLDER.findall(options[key]) if name not in allowed]:
            raise _bad(where, f"nothing gives {{{unknown[0]}}} a value")
    if "checksum" in options and not PLACEHOLDER.search(options["checksum"]):
        text = options["checksum"].lower().replace(" ", "")
        options["checksum"] = text if ":" in text else f"sha256:{text}"
        if not CHECKSUM.fullmatch(options["checksum"]):
            raise _bad(where, "write the checksum as sha256:, sha1: or md5: and its hexadecimal digits")
    if options.get("to", "").startswith("/") or ".." in options.get("to", "").split("/"):
        raise _bad(where, "to must be a path inside the source")
    if "machines" in options:
        options["machines"] = {str(machine): str(spelt) for machine, spelt in options["machines"].items()}
    return cast(Declared, options)


def _read_names(place: Mapping[str, str] | None, where: str) -> list[str]:
    if not place:
        return []
    if "key" in place and "matching" in place:
        raise _bad(where, "read_from takes key or matching, and not both")
    try:
        return ["value", *re.compile(place.get("matching", "")).groupindex]
    except re.error as error:
        raise _bad(where, f"{place['matching']} is not a regular expression: {error}") from None


def _bad(where: str, why: str) -> StackError:
    return StackError("bad-value", f"In {where}, {why}.", "See docs/recipes.md.")
