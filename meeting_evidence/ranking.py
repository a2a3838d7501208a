"""Which parts of the snapshot matter most: those that match the question, blended with an overview."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from heapq import merge
from itertools import chain, islice, zip_longest
from math import log

from meeting_evidence.impact import impact
from meeting_evidence.kinds import UNQUOTED, File, Kind, kind_of, looks_machine_made, words
from meeting_evidence.matching import Mention, Modules, matches, mentions
from meeting_evidence.outline import definitions, lines_of, numbered, pieces, runs
from meeting_evidence.terms import terms_of
from meeting_types import Excerpt, Snapshot

#: A little more than the largest brief.
_CHARACTERS, _MOST_EXCERPTS = 105_000, 800
#: The overview's share of the room, while there are matches to fill the rest.
_BROAD_SHARE, _USUAL_SHARE = 0.6, 0.015
#: What a change touches gets three times the room of the matches.
_CHANGE_SHARE = 3
_TYPE_NAME = re.compile(r"(?a)\b(?:[A-Z][a-z0-9]++){2,}\b")
_ENCODED = re.compile(r"^\W{0,20}[A-Za-z0-9+/=]{76,}+\W*$|;base64,[A-Za-z0-9+/]{200}")


def rank(snapshot: Snapshot, question: str, background: str = "", diff: str = "") -> tuple[Excerpt, ...]:
    """The excerpts that a brief quotes while it has room, best first."""
    files = _quotable(snapshot)
    if not files:
        return ()
    # The commit messages and the changed lines are more words to search for.
    modules, terms = Modules(files), terms_of(question, f"{background}\n{diff[:_CHARACTERS]}" if diff else background)
    mentioned = [*mentions(question, modules), *mentions(background, modules)]
    for mention in _definitions_named(question, files):
        mentioned.append(mention)
        # What the question names is its subject, even in a folder called `test`.
        files[mention.path] = files[mention.path]._replace(kind=Kind.SOURCE)
    share = _BROAD_SHARE if terms.is_broad and not (mentioned or diff) else _USUAL_SHARE
    orders = [(overview(files, modules), share), (matches(files, terms, mentioned), 1 - share)]
    return _blend(files, *orders, *([(impact(files, diff), _CHANGE_SHARE)] if diff else []))


def _definitions_named(question: str, files: Mapping[str, File]) -> Iterator[Mention]:
    """Where the question's type names, such as `TestCase`, are defined, if that is one place outside the source."""
    code = {path: file for path, file in files.items() if file.kind in (Kind.SOURCE, Kind.TEST, Kind.EXAMPLE)}
    for name in list(dict.fromkeys(_TYPE_NAME.findall(question)))[:8]:
        holders = [path for path, file in code.items() if name in file.text]
        heading = re.compile(rf"(?:class|struct|interface|trait|type) {name}\b")
        places = [
            Mention(path, 1, range(found.line, found.line + 1))
            for path in holders
            for found in definitions(lines_of(code[path].text) if heading.search(code[path].text) else ())
            if found.name == name and not found.indent
        ]
        # A test's own helper is used by few files.
        if len(places) == 1 and len(holders) > 5 and code[places[0].path].kind is not Kind.SOURCE:
            yield places[0]


def _quotable(snapshot: Snapshot) -> dict[str, File]:
    files = {}
    for path in sorted(snapshot.paths()):
        kind = kind_of(path)
        if kind not in UNQUOTED and (text := snapshot.read(path)) and not looks_machine_made(path, text):
            files[path] = File(text, kind)
    return files


def _blend(files: Mapping[str, File], *orders: tuple[Iterable[Excerpt], float]) -> tuple[Excerpt, ...]:
    """One order in which, at any length, each of `orders` has its share of the characters."""

    @cache
    def lines(path: str) -> list[str]:
        return lines_of(files[path].text)

    def size(excerpt: Excerpt) -> int:
        return len(numbered(lines(excerpt.path)[excerpt.first - 1 : excerpt.last], excerpt.first))

    def paced(order: Iterable[Excerpt], share: float) -> Iterator[tuple[float, Excerpt]]:
        spent = 0
        for excerpt in order:
            spent += size(excerpt)
            yield spent / share, excerpt

    ranking: list[Excerpt] = []
    quoted: set[tuple[str, int]] = set()
    spent = 0
    for _, excerpt in merge(*(paced(*order) for order in orders), key=lambda entry: entry[0]):
        path, numbers = excerpt.path, range(excerpt.first, excerpt.last + 1)
        fresh = [at for at in numbers if (path, at) not in quoted and not _ENCODED.search(lines(path)[at - 1])]
        quoted.update((path, at) for at in fresh)
        added = [Excerpt(path, first, last) for first, last in runs(fresh)]
        ranking += added
        spent += sum(map(size, added))
        if spent > _CHARACTERS or len(ranking) >= _MOST_EXCERPTS:
            break
    return tuple(ranking)


_SAMPLED_FILES, _OUTLINED_FILES, _OUTLINE_LINES, _README_TOP, _MANIFEST_TOP = 1500, 40, 6, 12, 30
_MANIFESTS = words(
    "package.json pyproject.toml setup.py cargo.toml go.mod pom.xml build.gradle build.gradle.kts gemfile "
    "composer.json mix.exs cmakelists.txt pubspec.yaml package.swift"
)
_ENTRY_POINTS = words("main __main__ cli app server index lib program application __init__")
_IMPORT = re.compile(
    r"^[ \t]*(?:(?:import|from|use|pub use|using|require\w*|#include|export \*|\} from"
    r"|(?:const|var|let|local) .{0,100}\brequire)\b|(?=\"[\w./-]+\"$))(.*)",
    re.MULTILINE,
)
_IMPORTED = re.compile(r"\b(?!(?:import|from|as|type|static)\b)[\w-]+(?:(?:[./]|::)[\w-]+)*")


def overview(files: Mapping[str, File], modules: Modules) -> Iterator[Excerpt]:
    """The README, entry points, an outline, the most-used source, and in the end every line of every file."""

    def cut(path: str) -> list[Excerpt]:
        return [Excerpt(path, piece.first, piece.last) for piece in pieces(lines_of(files[path].text))]

    def shallowest(kinds: Sequence[Kind], names: frozenset[str], most: int) -> list[str]:
        fitting = (path for path in by_depth if files[path].kind in kinds and len(files[path].text) > 20)
        named = ((path, path.rpartition("/")[2].lower()) for path in fitting)
        return list(islice((path for path, name in named if names & {name, name.partition(".")[0]}), most))

    by_depth = sorted(files, key=lambda path: path.count("/"))
    readmes = shallowest([Kind.DOC], words("readme"), 2)
    # A second README counts only if it is another root's, or beside the first.
    readmes = [path for path in readmes if path.count("/") == readmes[0].count("/")]
    readme = [excerpt for path in readmes for excerpt in cut(path)[:5]]
    yield from (Excerpt(top.path, 1, min(top.last, _README_TOP)) for top in readme[:1])
    # Which versions the project depends on decides many questions, and no question has their names.
    manifests = shallowest([Kind.SOURCE, Kind.DATA], _MANIFESTS, 2)
    yield from (Excerpt(top.path, 1, min(top.last, _MANIFEST_TOP)) for path in manifests[:1] for top in cut(path)[:1])
    used = _most_used(files, modules)
    entries = shallowest([Kind.SOURCE], _ENTRY_POINTS, 4)
    outlined = list(dict.fromkeys([*entries, *used]))[:_OUTLINED_FILES]
    outlines = [_outline(path, files[path].text) for path in outlined]
    yield from chain(*outlines[:8])
    yield from _in_turn([readme, *(cut(path)[:2] for path in [*entries, *manifests])])
    yield from chain(*outlines[8:])
    # Past the licence and the imports.
    starts = {path: outline[0].first if outline else 0 for path, outline in zip(outlined[:12], outlines, strict=False)}
    yield from _in_turn([[part for part in cut(path) if part.last >= start][:8] for path, start in starts.items()])
    for path in chain(used, sorted(by_depth, key=lambda path: list(Kind).index(files[path].kind))):
        yield from cut(path)


def _in_turn(lists: Sequence[Sequence[Excerpt]]) -> Iterator[Excerpt]:
    return filter(None, chain(*zip_longest(*lists)))


def _outline(path: str, text: str) -> list[Excerpt]:
    """The outermost definitions, public ones and long ones first."""
    lines = lines_of(text)
    found = list(definitions(lines))
    lengths: dict[int, int] = {}
    ends: dict[int, int] = {}
    for line, indent, _ in reversed(found):
        lengths[line] = min((end for outer, end in ends.items() if outer <= indent), default=len(lines)) - line
        ends[indent] = line
    found.sort(key=lambda definition: (definition.name.startswith("_"), definition.indent, -lengths[definition.line]))
    return [Excerpt(path, line, line) for line, _, _ in sorted(found[:_OUTLINE_LINES])]


def _most_used(files: Mapping[str, File], modules: Modules) -> list[str]:
    """Source files by how many others import them, and by size, with no one folder taking the lead."""
    sources = [path for path, file in files.items() if file.kind is Kind.SOURCE]
    imported: Counter[str] = Counter()
    for path in sources[:: len(sources) // _SAMPLED_FILES + 1]:
        imports = " ".join(_IMPORT.findall(files[path].text[:3000]))
        imported.update(dict.fromkeys(_IMPORTED.findall(imports), 1))
    uses: dict[str, float] = defaultdict(float)
    for written, count in imported.items():
        paths, certainty = modules.meant_by(written)
        for path in paths:
            uses[path] += certainty * count / len(paths)
    scores = {path: (1 + uses[path]) ** 0.5 * log(1 + len(files[path].text) / 1000) for path in sources}
    taken: Counter[str] = Counter()
    for path in sorted(sources, key=lambda path: -scores[path]):
        folder = path.rpartition("/")[0]
        scores[path] /= 1 + taken[folder] / 4
        taken[folder] += 1
    return sorted(sources, key=lambda path: -scores[path])
