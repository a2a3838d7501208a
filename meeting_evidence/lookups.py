"""Look-ups: how a seat without file tools reads on. They see only the snapshot."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import re2

from meeting_evidence.kinds import Kind, among_records, kind_of
from meeting_evidence.outline import lines_of, shortened
from meeting_evidence.paths import PathIndex, normalised
from meeting_evidence.requests import IN_VAIN
from meeting_types import Snapshot

SEARCH_SECONDS = 10
#: A search shows this many matching lines, and no more than a few from one file unless that leaves room.
MOST_MATCHES, MATCHES_A_FILE = 200, 8
_LONGEST_MATCH = 200
_PLACE = re.compile(
    r"(?P<path>.*?)(?:\s*(?:[:：]|#|\s)\s*L?(?P<first>\d{1,9})(?P<to>\s*[-–:,]\s*L?(?P<last>\d{0,9}))?)?", re.DOTALL
)
_QUOTES = "\"'`"


class Reader:
    def __init__(self, snapshot: Snapshot, index: PathIndex, diffs: Mapping[str, str]) -> None:
        self._snapshot, self._index, self._diffs = snapshot, index, diffs

    async def answer(self, lookup: str, room: int) -> tuple[str, str]:
        """The look-up as it was carried out, and its answer in about `room` bytes. `lookup` is `VERB TARGET`."""
        verb, _, target = lookup.partition(" ")
        if verb == "grep":
            return lookup, await self._grep(target, room)
        written = target.strip(_QUOTES)
        place = _PLACE.fullmatch(written)
        assert place
        # The end of `read Chapter 2` is part of its name.
        path, first, to, last = (written, None, None, None) if self._index.find(written) else place.groups()
        path = path.strip(_QUOTES)
        files, folders = self._index.find(path), self._index.folders.find(path) if normalised(path) else [""]
        files = [path] if path in self._diffs else files
        meant = (files or folders) if verb == "read" else (folders or files)
        if len(meant) != 1:
            return lookup + IN_VAIN, self._no_such(path, meant)
        if meant is folders:
            return f"list {meant[0] or '.'}", self._list(meant[0], room)
        return self._read(meant[0], int(first or 1), int(last) if last else None, room, alone=not to)

    def _no_such(self, path: str, meant: Sequence[str]) -> str:
        near = meant[:20] or [*self._index.nearest(path), *(f"{f}/" for f in self._index.folders.nearest(path, 2))]
        said = f"{len(meant)} paths end like that." if meant else "The snapshot has no such path."
        return "\n".join([f"{said} The nearest:", *near]) if near else f"{said} Try [[list .]] or [[grep NAME]]."

    def _read(self, path: str, first: int, last: int | None, room: int, *, alone: bool) -> tuple[str, str]:
        text, in_vain = self._diffs.get(path) or self._snapshot.read(path), f"read {path}:{first}{IN_VAIN}"
        if text is None:
            return in_vain, "This file is not text, or is too large to read."
        if alone and first > 1:
            # One line is of little use without its surroundings.
            first, last = first - 20, first + 60
        lines, first = lines_of(text), max(first, 1)
        last = len(lines) if last is None else min(max(last, first), len(lines))
        if first > last:
            return in_vain, f"{path} has {len(lines)} lines."
        shown = _within((f"{n}: {shortened(lines[n - 1])}" for n in range(first, last + 1)), room)
        end = first + len(shown) - 1
        more = [f"For the rest: [[read {path}:{end + 1}-{last}]]"] if end < last else []
        return f"read {path}:{first}-{end}", "\n".join([f"Lines {first}-{end} of {len(lines)}:", *shown, *more])

    def _list(self, folder: str, room: int) -> str:
        inside = [path[len(folder) :].lstrip("/") for path in self._under(folder)]
        if len(everything := _within(inside, room // 4)) == len(inside):
            return "\n".join(everything)
        counts = Counter("".join(path.partition("/")[:2]) for path in inside)
        entries = [f"{name} ({count} files)" if name.endswith("/") else name for name, count in counts.items()]
        shown = _within(entries, room)
        return "\n".join([*shown, *([f"and {len(entries) - len(shown)} more"] if shown != entries else [])])

    def _under(self, place: str) -> list[str]:
        return [path for path in self._snapshot.paths() if not place or f"{path}/".startswith(f"{place}/")]

    async def _grep(self, target: str, room: int) -> str:
        deadline = time.monotonic() + SEARCH_SECONDS
        found: dict[str, list[str]] = {}
        notes = []
        for expression, paths, remarks in self._searches(target):
            for count, path in enumerate(paths):
                if count % 50 == 49:
                    await asyncio.sleep(0)  # the other seats go on meanwhile
                if time.monotonic() > deadline or len(found) >= 10 * MOST_MATCHES:
                    notes = [f"The search stopped after {count} of {len(paths)} files. Narrow it."]
                    break
                if matches := list(islice(_matches(expression, self._snapshot.read(path) or ""), MOST_MATCHES)):
                    found[path] = matches
            if found or notes:
                notes += remarks
                break
        return "\n".join([*(_report(found, room) or ["No line matches."]), *notes])

    def _searches(self, target: str) -> Iterator[tuple[Any, list[str], list[str]]]:
        """What it may mean, likeliest first. Models add a path after the pattern, as they would for grep itself."""
        pattern, _, last_word = target.rpartition(" ")
        places = (self._index.folders.find(last_word) or self._index.find(last_word)) if pattern else []
        meanings = [(pattern.removesuffix(" in").strip(), places[0], list[str]())] if len(places) == 1 else []
        # A bare word is more likely the end of the pattern, even if a folder has that name.
        if not (meanings and (re.search(r"[/.]", last_word) or places == [last_word])):
            remark = f"`{last_word}` was read as part of the pattern. To search only there, write `{last_word}/`."
            meanings.insert(0, (target, "", [remark] if meanings else []))
        for pattern, place, remarks in meanings:
            is_quoted = len(pattern) > 2 and pattern[0] == pattern[-1] and pattern[0] in _QUOTES
            paths = self._under(place)
            for expression in _readings(pattern[1:-1] if is_quoted else pattern):
                yield expression, paths, remarks


def _readings(pattern: str) -> Iterator[Any]:
    """As a regular expression, and if that finds nothing, as plain text. RE2 takes linear time on any pattern."""
    options = re2.Options()
    options.log_errors, options.never_nl, options.never_capture = False, True, True
    options.case_sensitive = pattern != pattern.lower()
    plain = re2.escape(pattern.encode(errors="replace").decode())
    for reading in dict.fromkeys([pattern.replace("\\|", "|"), plain] if re.search(r"[^\w ]", pattern) else [plain]):
        try:
            yield re2.compile(f"(?m){reading}".encode(errors="replace"), options)
        except re2.error:
            continue


def _matches(expression: Any, text: str) -> Iterator[str]:
    data, position, number = text.encode(errors="replace"), 0, 1
    while position < len(data) and (match := expression.search(data, position)):
        start = data.rfind(b"\n", 0, match.start()) + 1
        end = data.find(b"\n", match.start()) % (len(data) + 1)
        number += data.count(b"\n", position, start)
        shown = max(start, match.start() - _LONGEST_MATCH // 2) if end - start > _LONGEST_MATCH else start
        yield f"{number}: {data[shown : min(end, shown + _LONGEST_MATCH)].decode(errors='ignore').strip()}"
        position, number = end + 1, number + 1


def _report(found: dict[str, list[str]], room: int) -> list[str]:
    each = max(MATCHES_A_FILE, MOST_MATCHES // max(len(found), 1))
    # The source comes before its tests, examples and translations.
    paths = sorted(found, key=lambda path: kind_of(path) is not Kind.SOURCE or among_records(path))
    lines = ((path, f"{path}:{match}") for path in paths for match in found[path][:each])
    wanted = list(islice(lines, MOST_MATCHES))
    shown = _within((line for _, line in wanted), room * 3 // 4)
    counts = Counter(path for path, _ in wanted[: len(shown)])
    rest = _within((f"{path} ({left})" for path in paths if (left := len(found[path]) - counts[path])), room // 4)
    return [*shown, *(["More matching lines are in:", *rest] if rest else [])]


def _within(lines: Iterable[str], room: int) -> list[str]:
    """The first lines that fit, and always one."""
    kept: list[str] = []
    for line in lines:
        if (room := room - len(line.encode(errors="replace")) - 1) < 0 and kept:
            break
        kept.append(line)
    return kept
