"""Edits to a text, as SEARCH/REPLACE blocks: finding them in a reply however a model has dressed them, and making them.

A block is an opener, the text to find, a divider, its replacement and a closer, each marker on a line of its own.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from meeting_text.wording import one_line
from meeting_types import Unreadable
from meeting_types.phrase import Phrase

#: Each one is a search of the whole text.
MOST_EDITS = 200

_OPENER = re.compile(r"([ \t]*+(?:(?:[-*]|\d++[.)]) ++)?)[*`]*+(<{3,}+|-{5,}+) *+SEARCH[>:*`\s]*+", re.IGNORECASE)
_DIVIDER = re.compile(r"\s*+[*`]*+(={3,}+)[*`\s]*+")
_CLOSER = re.compile(r"\s*+[*`]*+(?:(?:>{3,}+|\+{5,}+) *+REPLACE|>{5,}+)[*`\s]*+", re.IGNORECASE)
_FENCE = re.compile(r"\s*+(?:```++|~~~++)[\w-]*+\s*+")
_REMNANT = re.compile(r"<<< ?SEARCH|>>> ?REPLACE|<{7}|>{7}|^\W{0,9}(?-i:SEARCH|REPLACE)\W{0,9}$", re.I | re.MULTILINE)
# Text that has been stored holds no surrogates, so these stand for nothing else.
_SIGNS, _STAND_INS = "`~[［【", "\ud800\ud801\ud802\ud803\ud804"
_HIDE, _SHOW = str.maketrans(_SIGNS, _STAND_INS), str.maketrans(_STAND_INS, _SIGNS)


class Edit(NamedTuple):
    old: str
    new: str

    @property
    def name(self) -> str:
        words = one_line(self.old)
        return f'"{words[:60]}{"…" * (len(words) > 60)}"'


class Place(NamedTuple):
    """What an edit does to one text."""

    start: int
    end: int
    new: str

    def overlaps(self, other: "Place") -> bool:
        return self != other and self.start < other.end and other.start < self.end


def parts_of(reply: str) -> list[str | Edit]:
    """The reply's words and edits, in order. A fence around edits is neither, and a broken block stays in the words."""
    lines = re.split(r"\r\n?|\n", reply)
    blocks = list(_blocks(lines))
    if not blocks:
        return [reply] if reply else []
    parts: list[str | Edit] = []
    position, fenced = 0, False
    for first, last, edit in [*blocks, (len(lines), 0, None)]:
        words = lines[position:first]
        fences = [number for number, line in enumerate(words) if _FENCE.fullmatch(line)]
        if fenced and fences:
            words[fences.pop(0)], fenced = "", False
        if edit and len(fences) % 2:
            words[fences[-1]], fenced = "", True
        parts += filter(None, ["\n".join(words).strip(), edit])
        position = last + 1
    return parts


def edits_in(reply: str) -> list[Edit]:
    return [part for part in parts_of(reply) if isinstance(part, Edit)]


def words_in(reply: str) -> str:
    return "\n\n".join(part for part in parts_of(reply) if isinstance(part, str))


def wording_of(reply: str) -> list[str]:
    """What any rendering of the reply must hold, in order."""
    if not edits_in(reply):
        return [reply]
    texts = (text for part in parts_of(reply) for text in ([part] if isinstance(part, str) else part))
    return [line.strip() for text in texts for line in text.split("\n") if line.strip()]


def has_broken_edit(reply: str) -> bool:
    return bool(_REMNANT.search(words_in(reply)))


def masked(reply: str) -> str:
    """The reply with nothing inside an edit that looks like a marker or a fence. `unmasked` undoes it."""
    lines = reply.split("\n")
    for first, last, _ in list(_blocks(lines)):
        lines[first + 1 : last] = [line.translate(_HIDE) for line in lines[first + 1 : last]]
    return "\n".join(lines)


def unmasked(text: str) -> str:
    return text.translate(_SHOW)


def place(text: str, edit: Edit) -> Place:
    """Where the edit's text is. Models wrap lines afresh, so white space may differ if there is no exact match."""
    old, new = edit
    if not old.strip():
        raise Unreadable(
            Phrase("an edit has no SEARCH text; to add words, quote the passage before them and repeat it")
        )
    if old in text:
        start = _only(text, old, edit)
        end = start + len(old)
    else:
        words, old, new = list(re.finditer(r"\S+", text)), one_line(old), new.strip()
        starts = [0, *accumulate(len(word[0]) + 1 for word in words)]
        found = _only(one_line(text), old, edit)

        def in_text(position: int) -> int:
            number = bisect_right(starts, position) - 1
            return words[number].start() + position - starts[number]

        start, end = in_text(found), in_text(found + len(old) - 1) + 1
    # Whole lines that are deleted leave no gap.
    if not new and text[start - 1 : start] in "\n" and text[end : end + 1] == "\n":
        end += 2 if text[start - 2 : start] in "\n\n" and text[end : end + 2] == "\n\n" else 1
    return Place(start, end, new)


def edited(text: str, places: Sequence[Place]) -> str:
    """The places must not overlap."""
    ordered = [Place(0, 0, ""), *sorted(set(places)), Place(len(text), len(text), "")]
    return "".join(text[before.end : after.start] + after.new for before, after in pairwise(ordered))


def _only(text: str, old: str, edit: Edit) -> int:
    start = text.find(old)
    if start < 0:
        raise Unreadable(Phrase("the SEARCH text {} is not in the draft", edit.name))
    if text.find(old, start + 1) >= 0:
        raise Unreadable(Phrase("the SEARCH text {} is in the draft more than once, so more must be quoted", edit.name))
    return start


def _blocks(lines: Sequence[str]) -> Iterator[tuple[int, int, Edit]]:
    """Each whole block, with the numbers of its first line and its last."""
    opener, first, dividers = None, 0, list[tuple[int, int]]()
    for number, line in enumerate(lines):
        if found := _OPENER.fullmatch(line):
            opener, first, dividers = found, number, []
        elif opener and (found := _DIVIDER.fullmatch(line)):
            dividers.append((number, len(found[1])))
        elif opener and _CLOSER.fullmatch(line):
            # A heading's underline looks like a divider, and seldom has the opener's length.
            likely = [divider for divider in dividers if divider[1] == len(opener[2])] or dividers
            if len(likely) == 1:
                middle, indent = likely[0][0], len(opener[1])
                old, new = _dedented(lines[first + 1 : middle], indent), _dedented(lines[middle + 1 : number], indent)
                yield first, number, Edit(old, new)
            opener = None


def _dedented(lines: Sequence[str], most: int) -> str:
    indent = min([most, *(len(line) - len(line.lstrip()) for line in lines if line.strip())])
    text = "\n".join(line[indent:] for line in lines).strip("\n")
    return text if text.strip() else ""
