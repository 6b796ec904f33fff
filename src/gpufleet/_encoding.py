"""The encoding of text that other tools wrote."""

from __future__ import annotations

# Left to choose among all code pages, the library takes a few Chinese words in a long English text for Polish.
_ENCODINGS = ["utf_8", "utf_16", "gb18030"]


def encoding_of(sample: bytes) -> str:
    """UTF-16 needs its byte order mark. What fits none of the encodings counts as damaged UTF-8."""
    from charset_normalizer import from_bytes

    # Colour codes make a log look like noise in every encoding, so no amount of noise rules one out.
    matches = from_bytes(sample.replace(b"\x1b", b" "), cp_isolation=_ENCODINGS, threshold=100)
    # A few Chinese words in UTF-8 are often valid GB18030 as well, and may even score better as that.
    encodings = [match.encoding for match in matches]
    return "utf_8_sig" if not encodings or "utf_8" in encodings else encodings[0]
