"""Tell which of several hundred phrases a text may hold, without a search for each.

Take the letters of the text alone, and cut them into pieces of eight. Wherever a phrase of 15 letters or more
stands, a whole piece starts within its first eight letters, and more follow to its end. So one set look-up a piece
finds all long phrases. Short ones have no such piece, and cost a search each.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from string import ascii_letters

from .matching import Phrase

_PIECE = 8
_TO_LOWER = bytes(range(256)).lower()
_NOT_LETTERS = bytes(range(128)).translate(None, ascii_letters.encode())


def _letters(text: bytes) -> bytes:
    return text.translate(_TO_LOWER, _NOT_LETTERS)


def _pieces(letters: bytes) -> memoryview:
    return memoryview(letters)[: len(letters) - len(letters) % _PIECE].cast("Q")


class Prefilter:
    def __init__(self, phrases: Iterable[Phrase]) -> None:
        self._by_letters: dict[bytes, list[Phrase]] = defaultdict(list)
        for phrase in phrases:
            self._by_letters[_letters(phrase.lowered)].append(phrase)
        self._short: list[bytes] = []
        self._by_first_piece: dict[int, list[tuple[bytes, list[int]]]] = defaultdict(list)
        for letters in self._by_letters:
            if len(letters) < 2 * _PIECE - 1:
                self._short.append(letters)
                continue
            for start in range(_PIECE):
                pieces = _pieces(letters[start:]).tolist()
                self._by_first_piece[pieces[0]].append((letters, pieces))
        cuts = (pieces for entries in self._by_first_piece.values() for _unused, pieces in entries)
        self._known_pieces: frozenset[int] = frozenset().union(*cuts)

    def phrases_in(self, text: bytes, *, include_short: bool) -> set[Phrase]:
        letters = _letters(text)
        seen = self._known_pieces.intersection(_pieces(letters))
        begun = (entry for piece in seen for entry in self._by_first_piece.get(piece, ()))
        candidates = {candidate for candidate, pieces in begun if seen.issuperset(pieces)}
        if include_short:
            candidates.update(self._short)
        return {phrase for candidate in candidates if candidate in letters for phrase in self._by_letters[candidate]}
