"""Read and check the known failures of catalog folders."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import TypeVar

from ...module_utils._base.errors import StackError
from .._config.catalog_files import read_yaml, yaml_files
from .matching import Phrase, Rule, pattern
from .remedy import FACT_NAMES, Advice

_Choice = TypeVar("_Choice")

STRENGTHS = ("certain", "likely", "hint")
_WARNING_RULES = ("never", "if_failed", "always")
_CONDITIONS = ("line", "unless", "near", "unless_near")


@dataclass(frozen=True, eq=False)
class Symptom:
    """A rule, and what a match says about a cause."""

    cause: str
    rule: Rule
    strength: str
    in_warning: str
    only_as_first_error: bool


@dataclass(frozen=True)
class KnownFailure:
    id: str
    remedy: str
    advice: tuple[Advice, ...]
    explains: frozenset[str]
    symptoms: tuple[Symptom, ...]


def read_failures(folders: Sequence[Path]) -> dict[str, KnownFailure]:
    failures: dict[str, KnownFailure] = {}
    origins: dict[str, Path] = {}
    for folder in map(Path, folders):
        seen_here = set()
        for path in [*yaml_files(folder, "failures/*"), *yaml_files(folder, "failures")]:
            for failure in _read_file(path):
                if failure.id in seen_here:
                    raise ValueError(f"{path}: entry {failure.id}: is already in {origins[failure.id]}")
                seen_here.add(failure.id)
                failures[failure.id], origins[failure.id] = failure, path
    for failure in failures.values():
        if unknown := sorted(failure.explains - failures.keys()):
            raise ValueError(f"{origins[failure.id]}: entry {failure.id}: explains unknown id {', '.join(unknown)}")
    return failures


def _read_file(path: Path) -> Iterable[KnownFailure]:
    try:
        entries = read_yaml(path)
    except StackError as error:
        raise ValueError(str(error)) from error
    except OSError as error:
        raise ValueError(f"{path}: cannot be read: {error}") from error
    if not isinstance(entries, list | None):
        raise ValueError(f"{path}: must be a list of known failures")
    for number, entry in enumerate(entries or [], 1):
        try:
            yield _failure(entry)
        except ValueError as error:
            name = entry.get("id", number) if isinstance(entry, dict) else number
            raise ValueError(f"{path}: entry {name}: {error}") from error


def _failure(value: object) -> KnownFailure:
    entry = _mapping(value, required=("id", "remedy"), optional=("signs", "advice", "explains", "capture"))
    cause = _text(entry["id"], "id")
    captures = tuple(_pattern(source, "capture") for source in _one_or_many(entry, "capture"))
    names = FACT_NAMES.union(*(capture.groupindex for capture in captures))
    return KnownFailure(
        id=cause,
        remedy=_text(entry["remedy"], "remedy"),
        advice=tuple(_advice(advice, names) for advice in _one_or_many(entry, "advice")),
        explains=frozenset(_text(other, "explains") for other in _one_or_many(entry, "explains")),
        symptoms=tuple(_symptom(cause, sign, captures) for sign in _one_or_many(entry, "signs")),
    )


def _symptom(cause: str, value: object, captures: tuple[re.Pattern[str], ...]) -> Symptom:
    sign = _mapping(value, required=("says",), optional=(*_CONDITIONS, "strength", "in_warning", "only_as_first_error"))
    phrases = tuple(Phrase(_text(text, "says")) for text in _one_or_many(sign, "says"))
    if not phrases:
        raise ValueError("says needs at least one phrase")
    conditions = {key: _pattern(sign[key], key) for key in _CONDITIONS if key in sign}
    return Symptom(
        cause,
        Rule(phrases, captures=captures, **conditions),
        strength=_choice(sign.get("strength", "likely"), "strength", STRENGTHS),
        in_warning=_choice(sign.get("in_warning", "never"), "in_warning", _WARNING_RULES),
        only_as_first_error=_choice(sign.get("only_as_first_error", False), "only_as_first_error", (False, True)),
    )


def _advice(value: object, names: frozenset[str]) -> Advice:
    advice = _mapping(value, required=("say",), optional=("when",))
    when = _mapping(advice.get("when", {}), required=(), optional=sorted(names))
    template = Template(_text(advice["say"], "say"))
    try:
        template.substitute(dict.fromkeys(names, ""))
    except ValueError as error:
        raise ValueError("say has a $ that starts no name; write $$ for a dollar sign") from error
    except KeyError as error:
        raise ValueError(f"say uses ${error.args[0]}, which is neither a fact nor captured") from error
    return Advice(template, {name: _pattern(source, f"when.{name}") for name, source in when.items()})


def _mapping(value: object, required: Sequence[str], optional: Sequence[str]) -> Mapping[str, object]:
    allowed = [*required, *optional]
    if not isinstance(value, dict):
        raise ValueError(f"expected a mapping with keys from {', '.join(allowed)}, not {value!r}")
    if unknown := [str(key) for key in value if key not in allowed]:
        raise ValueError(f"unknown key {', '.join(unknown)}; the keys are {', '.join(allowed)}")
    if missing := [key for key in required if key not in value]:
        raise ValueError(f"missing key {', '.join(missing)}")
    return value


def _one_or_many(mapping: Mapping[str, object], key: str) -> list[object]:
    value = mapping.get(key, [])
    return value if isinstance(value, list) else [value]


def _text(value: object, key: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError(f"{key} must be text, not {value!r}")
    return value.strip()


def _choice(value: object, key: str, choices: Sequence[_Choice]) -> _Choice:
    if value not in choices:
        raise ValueError(f"{key} must be one of {', '.join(map(str, choices)).lower()}, not {value!r}")
    return choices[choices.index(value)]


def _pattern(value: object, key: str) -> re.Pattern[str]:
    alternatives = value if isinstance(value, list) and value else [value]
    try:
        return pattern("|".join(_text(source, key) for source in alternatives))
    except re.error as error:
        raise ValueError(f"{key} is a bad pattern, {value!r}: {error}") from error
