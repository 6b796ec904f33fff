"""Stands in front of a compiler, and corrects the flags that a project has written into its build files.

It is copied into a build tree and run there as `SETTINGS nvcc|c++ COMMAND...`, so it imports nothing of gpufleet's.
"""

from __future__ import annotations

import json
import os
import re
import sys
from typing import Iterable, NamedTuple, Sequence

_ARCHITECTURE_OPTIONS = ("-gencode", "--generate-code", "-arch", "--gpu-architecture", "-code", "--gpu-code")
# With these, nvcc compiles nothing, or makes a file that holds one architecture.
_LEFT_ALONE = re.compile(r"-V|--version|-h|--help|--list-gpu-\w+|-\w+-ls|--?(ptx|cubin|preprocess|optix-ir|ltoir)|-E")
_ARCHITECTURE = re.compile(r"(?:sm|compute)_(\d+)([af]?)")
_EVERY = re.compile(r"\b(all|all-major|native)\b")
_STANDARD = re.compile(r"((?:c|gnu)\+\+)(\d[\da-z])\b")
_YEARS = {"98": 0, "0x": 11, "1y": 14, "1z": 17, "2a": 20, "2b": 23, "2c": 26}
_SOURCES = (".cpp", ".cc", ".cxx", ".cu", ".hip")
_TEGRA = (32, 53, 62, 72, 87, 88, 101, 110)


class Architecture(NamedTuple):
    number: int
    suffix: str
    """`a` for code that runs on one chip alone, `f` for one family."""

    def __str__(self) -> str:
        return f"{self.number}{self.suffix}"


def narrowed(words: Sequence[str], targets: Sequence[str], known: Sequence[int], variables: str = "") -> list[str]:
    """nvcc's arguments, for `targets` alone. It can compile for `known`, and also takes the flags in `variables`."""
    rest, values = _split(words)
    text = " ".join(values)
    hidden = _split([*variables.split(), *_in_option_files(words)])[1]
    if hidden or "lto_" in text or any(map(_LEFT_ALONE.fullmatch, words)):
        return list(words)
    listed = [] if _EVERY.search(text) else _architectures(text)
    flags = []
    for target in targets:
        # PTX is asked for by its own number.
        readable = () if target.endswith("+ptx") else known
        for virtual, real in _serving(_architectures(target)[0], listed, readable):
            flags.append(f"-gencode=arch=compute_{virtual},code=sm_{real}")
            if target.endswith("+ptx"):
                flags.append(f"-gencode=arch=compute_{virtual},code=compute_{virtual}")
    # A file that serves none of the targets still has host code that the others link to.
    return [*rest, *dict.fromkeys(flags)] if flags else list(words)


def raised(words: Sequence[str], standard: int, headers: str) -> list[str]:
    """With at least that C++ standard, if the command can include the headers in a folder whose path has `headers`."""
    if not any(headers in word for word in (*words, *_in_option_files(words))):
        return list(words)

    def at_least(match: re.Match[str]) -> str:
        year = _YEARS[match[2]] if match[2] in _YEARS else int(match[2]) if match[2].isdigit() else standard
        return match[0] if year >= standard else f"{match[1]}{standard}"

    result, stated = [], False
    for previous, word in zip(["", *words], words):
        states = bool(re.search(r"(^|[=, ])--?std[= ]", word)) or previous in ("-std", "--std")
        stated |= states
        result.append(_STANDARD.sub(at_least, word) if states else word)
    unstated = not stated and any(word.endswith(_SOURCES) for word in words)
    return [*result, f"-std=c++{standard}"] if unstated else result


def _serving(
    target: Architecture, listed: Sequence[Architecture], readable: Sequence[int]
) -> list[tuple[Architecture, Architecture]]:
    """Pairs of the architecture that the source is read as, and the one whose machine code is made."""
    same = [each for each in listed if each.number == target.number]
    if not listed or (same and target.suffix):
        return [(target, target)]
    earlier = [each for each in listed if each.number < target.number]
    family = [each for each in earlier if each.suffix == "f" and each.number // 10 == target.number // 10]
    if same or family:
        return [(each, each) for each in same or [max(family)]]
    # What the driver would do with the project's PTX, so the source takes no path that its authors left out.
    base = max((each for each in earlier if not each.suffix and each.number not in _TEGRA), default=None)
    if not base:
        return []
    return [(base if base.number in readable and not target.suffix else target, target)]


def _architectures(text: str) -> list[Architecture]:
    return sorted({Architecture(int(number), suffix) for number, suffix in _ARCHITECTURE.findall(text)})


def _split(words: Iterable[str]) -> tuple[list[str], list[str]]:
    """The other words, and the values of the options that name architectures."""
    rest: list[str] = []
    values, remaining = [], iter(words)
    for word in remaining:
        option, equals, value = word.partition("=")
        if option in _ARCHITECTURE_OPTIONS and not (rest and rest[-1].startswith("-X") and "=" not in rest[-1]):
            values.append(value if equals else next(remaining, ""))
        else:
            rest.append(word)
    return rest, values


def _in_option_files(words: Sequence[str]) -> list[str]:
    found: list[str] = []
    for previous, word in zip(["", *words], words):
        named = re.fullmatch(r"(?:@|--options-file=|-optf=)(.+)", word)
        path = named[1] if named else word if previous in ("--options-file", "-optf") else ""
        if os.path.isfile(path):
            with open(path, errors="replace") as stream:
                found += stream.read().replace('"', "").split()
    return found


def main(settings_file: str, kind: str, *command: str) -> None:
    with open(settings_file) as stream:
        settings = json.load(stream)
    words = list(command)
    if settings["standard"]:
        words = raised(words, settings["standard"], settings["headers"])
    if kind == "nvcc" and settings["targets"]:
        variables = " ".join(os.environ.get(name, "") for name in ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"))
        words = narrowed(words, settings["targets"], settings["known"], variables)
    os.execv(words[0], words)


if __name__ == "__main__":
    main(*sys.argv[1:])
