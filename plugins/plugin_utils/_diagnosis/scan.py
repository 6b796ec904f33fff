"""Read a log once, noting the first sighting of each symptom and the first error."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .catalog import Symptom
from .lines import ERRORS, SUCCESSES, WRAPPERS, is_aside, is_warning
from .sieve import Sieve
from .signs import Block, Phrase, Place, Sighting, Sign, Window, in_context

# A phrase can fill a log without ever meeting its sign's conditions. To keep such a log fast, each phrase has
# a ration of work, counted in lines, for the bulk of the log and another for its end.
_RATION = 1500
_COST_OF_FITTING_LINE = 5
_COST_OF_SEARCH = 40
_USUAL_LINE_LENGTH = 150
_FREE_TAIL_BYTES = 16 * 1024
_STEPS_PER_BLOCK = 3

# Short phrases are slow to look for, so in a long log that close reading is kept for the ends and for trouble.
_MARK_OF_TROUBLE = b"rror:"
_FREE_CLOSE_READINGS = 8
_BLOCKS_PER_CLOSE_READING = 128


class _Stretch(NamedTuple):
    window: Window
    start: int
    end: int
    phrases: set[Phrase]


class Finding(NamedTuple):
    symptom: Symptom
    sighting: Sighting
    in_warning: bool


@dataclass
class Step:
    """What a log shows between two reports of success."""

    findings: dict[Symptom, Finding] = field(default_factory=dict)
    error: Sighting | None = None
    wrapper: Sighting | None = None

    def supports(self, finding: Finding) -> bool:
        if finding.in_warning and finding.symptom.in_warning == "if_failed":
            return bool(self.error or self.wrapper)
        if finding.symptom.only_as_first_error and self.error:
            return finding.sighting.line_offset <= self.error.line_offset
        return True


def failed_step(symptoms: Sequence[Symptom], blocks: Iterable[bytes]) -> Step:
    """Return the part of the log that can hold a cause: what was followed by a success did no harm."""
    scan = _Scan(symptoms)
    for block in in_context(blocks):
        scan.read(block)
    last = scan.current
    # In a parallel build, another job can report success between the error and the wrapper.
    if last.wrapper and not last.error and not last.findings and scan.last_with_error:
        return scan.last_with_error
    return last


class _Scan:
    def __init__(self, symptoms: Sequence[Symptom]) -> None:
        self.current = Step()
        self.last_with_error: Step | None = None
        self._symptoms = symptoms
        signs = [*ERRORS, *WRAPPERS, *SUCCESSES, *(symptom.sign for symptom in symptoms)]
        self._sieve = Sieve(phrase for sign in signs for phrase in sign.says)
        self._spent: Counter[Phrase] = Counter()
        self._near_an_end = True
        self._close_readings_left: float = _FREE_CLOSE_READINGS

    def read(self, block: Block) -> None:
        if block.near_an_end and not self._near_an_end:
            self._spent.clear()
        self._near_an_end = block.near_an_end
        if block.near_an_end or self._spend_close_reading(block):
            window = Window(block)
            self._read_window(window, self._sieve.phrases_in(window.text, short_too=True))
        elif phrases := self._unspent(self._sieve.phrases_in(block.text + block.after, short_too=False)):
            self._read_window(Window(block), phrases)

    def _unspent(self, phrases: set[Phrase]) -> set[Phrase]:
        self._spent.update(dict.fromkeys(phrases, _COST_OF_SEARCH))
        return {phrase for phrase in phrases if self._spent[phrase] < _RATION}

    def _read_window(self, window: Window, phrases: set[Phrase]) -> None:
        rest = _Stretch(window, window.start, window.end, phrases)
        for success in self._successes(rest)[-_STEPS_PER_BLOCK:]:
            self._read_step(rest._replace(end=success))
            if self.current.error:
                self.last_with_error = self.current
            self.current, rest = Step(), rest._replace(start=success)
        self._read_step(rest)

    def _spend_close_reading(self, block: Block) -> bool:
        self._close_readings_left += 1 / _BLOCKS_PER_CLOSE_READING
        if self._close_readings_left < 1 or _MARK_OF_TROUBLE not in block.text:
            return False
        self._close_readings_left -= 1
        return True

    def _successes(self, stretch: _Stretch) -> list[int]:
        return sorted(
            place.start
            for sign in SUCCESSES
            for phrase in stretch.phrases.intersection(sign.says)
            for place in self._places(sign, phrase, stretch)
            if sign.sighting(place)
        )

    def _read_step(self, stretch: _Stretch) -> None:
        step = self.current
        step.error = step.error or self._first(ERRORS, stretch)
        if not step.error:
            step.wrapper = step.wrapper or self._first(WRAPPERS, stretch)
        for symptom in self._symptoms:
            if stretch.phrases.isdisjoint(symptom.sign.says):
                continue
            findings = [step.findings[symptom]] if symptom in step.findings else []
            if not findings or findings[0].in_warning:
                findings.extend(self._findings(symptom, stretch))
            if findings:
                step.findings[symptom] = min(findings, key=lambda found: (found.in_warning, found.sighting.line_offset))

    def _findings(self, symptom: Symptom, stretch: _Stretch) -> Iterator[Finding]:
        for place, sighting in self._sightings([symptom.sign], stretch, in_warnings=symptom.in_warning != "never"):
            yield Finding(symptom, sighting, is_warning(place))

    def _first(self, signs: Iterable[Sign], stretch: _Stretch) -> Sighting | None:
        sightings = (sighting for _, sighting in self._sightings(signs, stretch, in_warnings=False))
        return min(sightings, key=lambda sighting: sighting.line_offset, default=None)

    def _sightings(
        self, signs: Iterable[Sign], stretch: _Stretch, *, in_warnings: bool
    ) -> Iterator[tuple[Place, Sighting]]:
        """Yield the sightings of each phrase up to the first that is no warning."""
        for sign in signs:
            for phrase in filter(stretch.phrases.__contains__, sign.says):
                for place in self._places(sign, phrase, stretch):
                    warned = is_warning(place)
                    if (in_warnings or not warned) and (sighting := sign.sighting(place)):
                        yield place, sighting
                        if not warned:
                            break

    def _places(self, sign: Sign, phrase: Phrase, stretch: _Stretch) -> Iterator[Place]:
        window = stretch.window
        free_from = max(stretch.start, window.end - _FREE_TAIL_BYTES) if window.is_last else window.end
        limit = max(_RATION, self._spent[phrase] + _COST_OF_SEARCH)
        for start, end in ((stretch.start, min(free_from, stretch.end)), (free_from, stretch.end)):
            for place in window.find(phrase, start, end):
                fits = sign.fits(place.line) and not is_aside(place.line)
                self._spent[phrase] += (_COST_OF_FITTING_LINE if fits else 1) + len(place.line) // _USUAL_LINE_LENGTH
                if fits:
                    yield place
                if self._spent[phrase] >= limit and place.start < free_from:
                    break
