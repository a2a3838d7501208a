"""Finding each `path:line` in a text, and checking it and its quotation against the snapshot.

A true citation that is called false costs a request and a seat's credit. So only what plainly claims to be the file's
own words counts as a quotation: not a name in backticks, a phrase in scare quotes, or code that is being proposed.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from meeting_evidence.kinds import CODE, words
from meeting_evidence.outline import lines_of, shortened
from meeting_evidence.paths import PathIndex
from meeting_types import Citation, Snapshot

#: Of the cited lines, a message keeps this many for each citation, and this many in all.
KEPT_EACH, KEPT_IN_ALL = 30, 400
_LONGEST_PATH = 260

_SPAN = r"L?\d{1,9}+(?:[-–~]L?\d{1,9}+)?+"
_LINES = re.compile(rf"(?<=[^\s:])(?:[:：]|#(?=L))(?P<spans>{_SPAN}(?:,{_SPAN}){{0,9}})(?![A-Za-z_/]|\.\d)")
# Chinese runs up to a path without a space, so a path may begin after any character that is not plainly part of one.
_PATH_START = re.compile(r"(?<![A-Za-z0-9_./\\@$+~-])[^\s]")
_PLAIN_PATH = re.compile(r"(?<![A-Za-z0-9_./\\@$+~-])[A-Za-z0-9_./\\~][\w./\\@$+~-]*\Z|(?<![\w./])[\w./-]+\Z")
_ADDRESS = re.compile(r"://\S*\Z")
# A name that the snapshot does not hold is a file's only if it ends like one. `db.example.pl:5432` does not.
_FILE_EXTENSIONS = (CODE - {"pl"}) | words("cxx hxx sh yaml yml toml json xml ini cfg md rst txt")
_DOMAINS = frozenset(
    {"com", "org", "net", "io", "dev", "app", "cn", "ai", "co", "local", "internal", "test", "example"}
)


class Checker:
    def __init__(self, snapshot: Snapshot, index: PathIndex) -> None:
        self._index = index
        self._lines = lru_cache(32)(lambda path: lines_of(snapshot.read(path) or ""))
        self._bare_lines = lru_cache(32)(lambda path: list(map(_bare, self._lines(path))))

    def check(self, text: str, *, keep_lines: bool = False) -> tuple[Citation, ...]:
        """Each citation once. One that is both made truly and misquoted counts as misquoted."""
        found: dict[str, Citation] = {}
        named: dict[str, None] = {}
        last_end = 0
        for match in _LINES.finditer(text):
            line = text[max(match.start() - _LONGEST_PATH, 0) : match.start()].rpartition("\n")[2]
            # A path begins after the citation before it, so no text is searched twice.
            before, last_end = text[max(last_end, match.start() - len(line)) : match.start()], match.end()
            path, meant = self._path_at_the_end("" if _ADDRESS.search(line) else before)
            if not path:
                continue
            # `query.py:90` may go on from `db/models/query.py:12`.
            meant = [known for known in meant if known in named] or meant
            named |= dict.fromkeys(meant if len(meant) == 1 else ())
            spans = match["spans"].split(",")
            quotation = _quotation_at(text, match.start() - len(path), match.end()) if len(spans) == 1 else ""
            for span in spans:
                citation = self._judge(f"{path}:{span}", meant, span, quotation)
                if citation.problem or citation.written not in found:
                    found[citation.written] = citation
        return tuple(self._with_lines(list(found.values())) if keep_lines else found.values())

    def exists(self, place: str) -> bool:
        """For a field that holds nothing but a place, which may also be a whole file or a folder."""
        place = re.sub(r"(?<=[:,\d])\s+(?=[-–L\d])|(?<=[-–])\s+(?=L?\d)", "", place)
        if not (match := _LINES.search(place)):
            return bool(self._index.find(place) or self._index.folders.find(place))
        meant = self._index.find(place[: match.start()])
        return not any(self._judge(place, meant, span).problem for span in match["spans"].split(","))

    def _path_at_the_end(self, text: str) -> tuple[str, list[str]]:
        """The path as written and the files that it may mean; no path if this is a host, a time or an image's tag."""
        for start in _PATH_START.finditer(text):
            path = text[start.start() :]
            is_a_word = path.isalnum() and path.islower()
            is_a_tail = path.startswith("/") and "codebase/" not in path
            if not (is_a_word or is_a_tail) and (meant := self._index.find(path)):
                return path, meant
        plain = _PLAIN_PATH.search(text)
        stem, _, extension = plain[0].lower().rpartition(".") if plain else ("", "", "")
        is_a_file = extension in _FILE_EXTENSIONS or extension in self._index.extensions - _DOMAINS
        return plain[0] if plain and stem and is_a_file else "", []

    def _judge(self, written: str, meant: Sequence[str], span: str, quotation: str = "") -> Citation:
        if len(meant) != 1:
            return Citation(written=written, problem="ambiguous" if meant else "no-file")
        numbers = [int(number) for number in re.findall(r"\d+", span)]
        citation = Citation(written=written, path=meant[0], first=numbers[0], last=numbers[-1])
        lines = self._lines(citation.path)
        if not 1 <= citation.first <= citation.last <= len(lines):
            return replace(citation, problem="no-line")
        if quotation and not _holds(quotation, self._bare_lines(meant[0]), citation.first, citation.last):
            return replace(citation, problem="misquoted")
        return citation

    def _with_lines(self, citations: Sequence[Citation]) -> Iterator[Citation]:
        each = min(KEPT_EACH, KEPT_IN_ALL // max(len(citations), 1))
        for citation in citations:
            if citation.problem in (None, "misquoted"):
                lines = self._lines(citation.path)[citation.first - 1 : min(citation.last, citation.first - 1 + each)]
                citation = replace(citation, lines=tuple(map(shortened, lines)))
            yield citation


#: A quotation may stand this many lines from the place cited, since people cite where a statement or function begins.
SLACK_LINES = 10
_REACH = 600
_BLOCK_REACH = 6000

_QUOTED = r"(?:`(?P<code>[^`\n]+)`|[\"“「](?P<words>[^\"“”「」\n]+)[\"”」])"
_SAYS = (
    r"(?:(?:which|that|it|clearly|explicitly|literally|even|says|reads|states|has|contains|is|shows|notes|warns)\s*"
    r"|[:：,，—–(（-]\s*|处|中|里|明确|写着|写道|写的是|注释|是|为)"
)
_AFTER = re.compile(rf"[`*)）\]]*+\s*+{_SAYS}{{0,5}}{_QUOTED}(?P<rest>.?)", re.IGNORECASE)
_BEFORE = re.compile(rf"(?<![\w`\"]){_QUOTED}[ ,，]*(?:(?P<bracket>[(（\[])(?:see |见)?|at |in |on |[—–] ?)`?\Z")
_BLOCK = re.compile(
    rf"[`*)）\]]*+ *+{_SAYS}{{0,5}}(?:```(?!diff)[^\n]*\n(?P<fenced>.*?)```|(?P<quoted>(?:(?<=\n)> [^\n]*\n?)+))",
    re.DOTALL,
)
_PROPOSES = re.compile(
    r"\b(?:change|replace|fix|add|insert|patch|become|should|instead|rewrite|use|put|guard|wrap|no|not|never|without"
    r"|lacks?|missing)\b|改|替换|添加|增加|加上|修复|应|没有|缺少",
    re.IGNORECASE,
)
# "The default for `mode: 'always'` (a.ts:3)" names a case, which the code may test in other words.
_NAMES_A_CASE = re.compile(
    r"(?:\b(?:for|with|when|if|unless|under|given|passing|setting)|当|若|如果|对于?|传入|设[置为成])\s*\Z",
    re.IGNORECASE,
)
_GAP = re.compile(r"\.\.\.|…|\n")
_LINE_NUMBER = re.compile(r"^\s*(?:> )?(?:\d+[:|] ?)?", re.MULTILINE)
# What differs between a quotation and its source without changing it: layout, kinds of quotes, signs of a comment.
_LAYOUT = re.compile(r"[\s\"'`“”‘’#*/\\;,.。]+")


def _quotation_at(text: str, start: int, end: int) -> str:
    """The quotation that goes with the citation at `text[start:end]`, or nothing."""
    before = text[max(start - _REACH, 0) : start].rpartition("\n")[2]
    lead_in = re.sub(_QUOTED, "", re.split(r"[.!?;] |[。！？；]", before)[-1])
    if _PROPOSES.search(lead_in):
        return ""
    if block := _BLOCK.match(text, end, end + _BLOCK_REACH):
        return _LINE_NUMBER.sub("", block["fenced"] or block["quoted"] or "")
    found = _AFTER.match(text[end : end + _REACH].partition("\n")[0])
    if found is None and (found := _BEFORE.search(before)):
        if _NAMES_A_CASE.search(before, max(found.start() - 12, 0), found.start()):
            return ""
        # Several places in one bracket share the quotation.
        found = None if found["bracket"] and not re.match(r"`?[)）\]]", text[end : end + 2]) else found
    if found is None:
        return ""
    if code := found["code"]:
        return code if len(code) >= 8 and re.search(r"[\s=]", code) and not re.search(r"\w:\d", code) else ""
    words = found["words"]
    return words if len(words.split()) >= 3 or len(re.findall("[\u3400-\u9fff]", words)) >= 6 or "=" in words else ""


def _holds(quotation: str, bare_lines: Sequence[str], first: int, last: int) -> bool:
    reach = SLACK_LINES + quotation.count("\n")
    source = "".join(bare_lines[max(first - 1 - reach, 0) : last + reach])
    return all(_bare(piece).strip(":()") in source for piece in _GAP.split(quotation))


def _bare(text: str) -> str:
    return _LAYOUT.sub("", text).casefold()
