"""Translating a sentence of ours that was stored in English, with its values filled in."""

import re
from functools import cache

from meeting_text.languages import catalogue, languages, translations

_PLACE = re.compile(r"\{[^{}]*\}")
_WORDS = re.compile("[A-Za-z] [a-z]")
#: Our own sentences are nested no deeper.
_DEPTH = 3


def recognised(text: str, lang: str, depth: int = _DEPTH) -> str:
    """Text that fits no pattern, such as a provider's own words, stays as it is."""
    if lang not in languages()[1:] or not depth or not _WORDS.search(text.partition("\n")[0]):
        return text
    if (whole := translations(lang).gettext(text)) != text:
        return whole
    for pieces, translation in _patterns(lang):
        if values := _values_in(text, pieces):
            return translation.format(*(recognised(value, lang, depth - 1) for value in values))
    return text


@cache
def _patterns(lang: str) -> list[tuple[list[str], str]]:
    """Each as the words between its places, with its translation. The one with the most words comes first."""
    entries = ((str(entry.id), str(entry.string)) for entry in catalogue(lang) if entry.string and not entry.context)
    found = [(_PLACE.split(ours), _PLACE.sub("{}", theirs)) for ours, theirs in entries if _WORDS.search(ours)]
    usable = (pattern for pattern in found if pattern[0][1:] and all(pattern[0][1:-1]))
    return sorted(usable, key=lambda pattern: -sum(map(len, pattern[0])))


def _values_in(text: str, pieces: list[str]) -> list[str]:
    first, *between, last = pieces
    if not (text.startswith(first) and text[len(first) :].endswith(last)):
        return []
    values, rest = [], text.removeprefix(first).removesuffix(last)
    for piece in between:
        value, found, rest = rest.partition(piece)
        if not found:
            return []
        values.append(value)
    return [*values, rest]
