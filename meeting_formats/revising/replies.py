"""The writer's reply to objections: `[[adopt ID]]` lines, edits of its own, `[[keep]]`, or a whole new text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import msgspec
from msgspec.structs import replace

from meeting_core import State, fold_name
from meeting_formats.asks import Reader
from meeting_formats.revising.changes import Revised, apply, edits_of
from meeting_formats.revising.fields import carried_over
from meeting_text.edits import Edit, edits_in, has_broken_edit, words_in
from meeting_text.wording import one_line
from meeting_types import Marker, Message, Post, Unreadable, UserError
from meeting_types.failure import N_
from meeting_types.phrase import Phrase, series

ADOPT = Marker("adopt", "draft", "apply that objection's edits; for several, list their ids", "ID", anywhere=True)
KEEP = Marker("keep", "draft", "change nothing, and I have said why", anywhere=True)

_OF_ONE_REVISION = ("revises", "adopted", "edits", "note")
_ORDER = re.compile(
    r"[*`]{0,3}(?:\[\[|［［|【【?) ?(adopt|keep)(?![a-z])((?:[^\[\]］【】\n]|\[[^\[\]\n]{1,60}+\]){0,400}+)"
    r"(?:\]\]|］］|】】?)[*`]{0,3}",
    re.IGNORECASE,
)
_ID = re.compile(r"([^\s\[\]<>,;:、*`'\"@/]{1,32})(?:/(\d{1,4}))?")
_HEDGE = re.compile(r"\b(?:not|cannot|never|if|unless|would|could|instead|rather)\b|n['’]t|不|无法|如果|若", re.I)
_HEADING = re.compile(r"^(?:#{1,6} ++\S.*+|\*\*[^*\n]{1,60}+\*\*[:：]?)$", re.MULTILINE)
_ABOUT_CHANGES = re.compile(
    r"\W*+(?:(?:i|we|i've|have|both|all|the|objections?|edits?|changes?|are|is|text|draft|ok|okay|done)\W++){0,6}"
    r"(?:adopt|accepted|applied|incorporated|kept|keeping|unchanged|no changes?|stands)"
    r"|\W*+(?:ok|okay|done|agreed|keep)\W*+$|\W*+i (?:accept|keep|made|have made)\b"
    r"|.{0,8}(?:采纳|已接受|已修改|保持不变|维持原|不作修改)",
    re.IGNORECASE,
)
_ELISION = re.compile(
    r"^[^\w\n]{0,6}(?:(?:the )?(?:rest|remaining|other)[\w ]{0,30})?(?:unchanged|same as before|as before"
    r"|(?:其余|其他).{0,6}不变|同上)[^\w\n]{0,6}$",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Revision:
    """The turn in which a writer answers the `objections` to the `previous` draft. `reader` is the format's."""

    state: State
    previous: Message
    objections: Sequence[Message]
    reader: Reader | None

    @property
    def source(self) -> dict[str, Any] | None:
        return Revised.of(self.previous).source

    @cached_property
    def edits(self) -> dict[str, list[Edit]]:
        return {objection.id: edits_of(self.state, objection) for objection in self.objections}

    @property
    def editable(self) -> bool:
        """Not if a format's own reader made the text from something that the log does not hold."""
        return not self.reader or bool(self.source)

    @property
    def shown_to_its_writer(self) -> bool:
        """A text that code made is quoted in the first prompt that its writer gets after it, such as its vote."""
        last = self.state.replies(self.previous.author)[-1:]
        return Revised.of(self.previous).by_code and any(reply.seen >= self.previous.index for reply in last)

    @cached_property
    def problems(self) -> dict[str, str | None]:
        """By objection, why it cannot be adopted as it stands."""
        return {objection.id: self._problem(objection) for objection in self.objections}

    @property
    def adoptable(self) -> list[str]:
        return [objection for objection, problem in self.problems.items() if not problem]

    @property
    def clashes(self) -> list[tuple[str, str]]:
        """The pairs that can each be adopted, and not together."""
        return [pair for pair in combinations(self.adoptable, 2) if self._fails(pair)]

    @property
    def markers(self) -> tuple[Marker, ...]:
        return (ADOPT, KEEP) if self.adoptable else (KEEP,)

    def read(self, post: Post, argument: str) -> Post:
        own, (adopted, keep, words) = edits_in(post.body), self._orders(words_in(post.body))
        if has_broken_edit(post.body) and not has_broken_edit(self.previous.body):
            raise Unreadable(N_("an edit is broken: each needs one <<<<<<< SEARCH, ======= and >>>>>>> REPLACE line"))
        if not (own or adopted or keep):
            return self._whole(post, argument)
        if post.truncated:
            raise Unreadable(N_("it was cut off at the output limit, so be brief"))
        if self._is_a_document(words):
            # A writer who has retyped the text may still name what it took in.
            taken = (one_line(edit.new) in one_line(words) for name in adopted for edit in self.edits[name])
            if own or (keep and one_line(words) != one_line(self.previous.body)) or not all(taken):
                raise Unreadable(N_("it holds both a whole text and edits or markers. Give one or the other"))
            return self._whole(replace(post, body=words), argument)
        if keep and (own or adopted):
            raise Unreadable(N_("it both keeps the text and changes it. Leave out [[keep]] if anything is to change"))
        for name in adopted:
            if problem := self.problems[name]:
                raise Unreadable(
                    Phrase("[{}] cannot be adopted: {}. Make that change with an edit of your own", name, problem)
                )
        made = self._changed(post, adopted, own)
        return _with_data(made, revises=self.previous.id, adopted=adopted, edits=[*map(list, own)], note=words)

    def _changed(self, post: Post, adopted: Sequence[str], own: Sequence[Edit]) -> Post:
        before = self.previous
        if not (adopted or own):
            kept = {name: value for name, value in before.data.items() if name not in _OF_ONE_REVISION}
            return replace(post, body=before.body, data=kept, truncated=before.truncated)
        if not self.editable:
            raise Unreadable(N_("this draft cannot be changed by edits, so the whole of it is needed"))
        text = apply(before.body, {name: self.edits[name] for name in adopted}, own)
        if not (self.reader and self.source):
            return replace(post, body=text)
        changed = carried_over(self.source, before.body, text)
        return self.reader(replace(post, body=msgspec.json.encode(changed).decode()), "")

    def _problem(self, objection: Message) -> str | None:
        if has_broken_edit(objection.body):
            return N_("one of its edits is broken")
        return self._fails([objection.id]) if self.edits[objection.id] else N_("it has no edits")

    def _fails(self, adopted: Sequence[str]) -> str | None:
        post = Post(author=self.previous.author, type="draft", mode=self.previous.mode, by="model", seen=0)
        try:
            self._changed(post, adopted, ())
        except UserError as problem:
            return str(problem).removeprefix(f"in [{adopted[0]}], ").rstrip(".")
        return None

    def _orders(self, words: str) -> tuple[list[str], bool, str]:
        """The objections adopted, whether the text is kept, and the other words."""
        adopted, keep, rest = dict[str, None](), False, list[str]()
        quoted = set(self.previous.body.split("\n"))
        for line in words.split("\n"):
            orders = [] if line in quoted else list(_ORDER.finditer(line))
            if orders and _HEDGE.search(re.split(r"[.;!。；！]", line[: orders[-1].start()])[-1]):
                raise Unreadable(
                    Phrase("it is unclear whether {} is meant. Put it on a line of its own", orders[-1][0][:80])
                )
            for order in orders:
                if order[1].lower() == "keep":
                    keep = True
                else:
                    adopted |= dict.fromkeys(self._named(order[2]))
            if not orders or re.search(r"[^\W\d]", _ORDER.sub("", line)):
                rest.append(_ORDER.sub(lambda order: order[2].strip(" :"), line) if orders else line)
        note = "\n".join(rest).strip()
        return list(adopted), keep, note if re.sub(r"(?:```|~~~)\w*|\s", "", note) else ""

    def _named(self, argument: str) -> list[str]:
        """A seat has one objection to a draft, in one reply or two."""
        named = []
        for seat, number in [found for found in _ID.findall(fold_name(argument)) if found[0] != "and"] or [("", "")]:
            for objection in self.objections:
                tries = self.state.find("unmarked", "objection", author=objection.author, after=self.previous.index)
                numbers = [int(reply.id.rpartition("/")[2]) for reply in tries if reply.seen == objection.seen]
                if fold_name(objection.author) == seat and (not number or int(number) in numbers):
                    named.append(objection.id)
                    break
            else:
                wrong = one_line(argument)[:60]
                raise Unreadable(
                    Phrase("'{}' is not one of the objections to this draft: {}", wrong, series(self.edits))
                )
        return named

    def _is_a_document(self, words: str) -> bool:
        if self.source:
            return any(f'"{name}"' in words for name in self.source) and "{" in words
        before = self.previous.body
        old, new = ({heading.strip("#*:： ") for heading in _HEADING.findall(text)} for text in (before, words))
        return bool(old) and (
            2 * len(old & new) > len(old) or (2 * len(new) > len(old) and 2 * len(words) > len(before))
        )

    def _whole(self, post: Post, argument: str) -> Post:
        """Words about the changes must not take the place of the text."""
        if self.reader:
            return self.reader(post, argument)
        before, text = self.previous.body, post.body
        if _HEADING.search(before):
            whole = self._is_a_document(text)
        else:
            whole = bool(_HEADING.search(text)) or (3 * len(text) > len(before) and not _ABOUT_CHANGES.match(text))
        if text != before and (not whole or (_ELISION.search(text) and not _ELISION.search(before))):
            raise Unreadable(N_("it is not a whole document with its headings, and has no edit or marker to apply"))
        if _HEADING.match(before) and (first := _HEADING.search(text)) and first.start():
            note, text = text[: first.start()].strip(), text[first.start() :]
            if "```" not in note:
                return _with_data(replace(post, body=text), note=note)
        return post


def _with_data(post: Post, **fields: Any) -> Post:
    return replace(post, data={**post.data, **{name: value for name, value in fields.items() if value}})
