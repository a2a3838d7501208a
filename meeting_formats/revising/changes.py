"""What a revision does to the draft before it, as its `data` records that."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from msgspec import field

from meeting_core import State
from meeting_formats.verdict import statement
from meeting_text.edits import MOST_EDITS, Edit, Place, edited, edits_in, place
from meeting_text.wording import one_line
from meeting_types import Message, Unreadable
from meeting_types.failure import N_
from meeting_types.phrase import Phrase
from meeting_types.records import Record

#: In characters. Past this, a list of changes is no help beside the text itself.
_LONGEST_LIST = 6_000


class Revised(Record, frozen=True):
    """A `draft`. One that code made from the draft that it `revises` has the objections `adopted` and its own `edits`.

    `note` is what else the writer said. `source` is the JSON that the text was rendered from, if it was.
    """

    revises: str | None = None
    adopted: Sequence[str] = ()
    edits: Sequence[Sequence[str]] = ()
    note: str = ""
    source: dict[str, Any] | None = field(default=None, name="rendered_from")

    @property
    def by_code(self) -> bool:
        """Whether code made the text, so that its writer did not type it."""
        return bool(self.revises or self.source)

    @property
    def orders(self) -> str:
        """A reply that asks for just this revision."""
        blocks = (f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE" for old, new in self.edits)
        return "\n".join([*(f"[[adopt {objection}]]" for objection in self.adopted), *blocks]) or "[[keep]]"


def edits_of(state: State, objection: Message) -> list[Edit]:
    """A voter who is asked again is told not to repeat itself, so its edits may be in its first reply."""
    return next(filter(None, (edits_in(reply.body) for reply in statement(state, objection).words)), [])


def apply(text: str, adopted: Mapping[str, Sequence[Edit]], own: Sequence[Edit] = ()) -> str:
    """Objections quote the text that was voted on. The writer's own edits may also quote what the others leave."""
    if len(own) + sum(map(len, adopted.values())) > MOST_EDITS:
        raise Unreadable(Phrase("there are over {} edits, so the whole new text is needed", MOST_EDITS))
    places: dict[Place, str] = {}
    for objection, edits in adopted.items():
        for edit in edits:
            try:
                found = place(text, edit)
            except Unreadable as problem:
                raise Unreadable(Phrase("in [{}], {}", objection, problem)) from None
            if rival := next((places[other] for other in places if found.overlaps(other)), None):
                who = (
                    Phrase("two edits of [{}]", rival)
                    if rival == objection
                    else Phrase("[{}] and [{}]", rival, objection)
                )
                raise Unreadable(Phrase("{} change the same passage, {}", who, edit.name))
            places[found] = objection
    later: list[tuple[Edit, str | None]] = []
    for edit in own:
        rival = None
        with suppress(Unreadable):
            found = place(text, edit)
            if not (rival := next((places[other] for other in places if found.overlaps(other)), None)):
                places[found] = Phrase("another edit of yours")
                continue
        later.append((edit, rival))
    text = edited(text, list(places))
    for edit, rival in later:
        try:
            text = edited(text, [place(text, edit)])
        except Unreadable as problem:
            raise Unreadable(
                Phrase("your edit of {} overlaps {}", edit.name, rival) if rival else str(problem)
            ) from None
    if not text.strip():
        raise Unreadable(N_("the edits leave no text"))
    return text.strip()


def recorded_edits(state: State, draft: Message) -> tuple[dict[str, list[Edit]], list[Edit]]:
    revised = Revised.of(draft)
    adopted = {objection: edits_of(state, state.by_id[objection]) for objection in revised.adopted}
    return adopted, [Edit(*edit) for edit in revised.edits]


def what_changed(state: State, before: Message, draft: Message) -> list[Edit]:
    """For a voter: the edits, or else the lines that went and those that came. Empty if that would be too much."""
    adopted, own = recorded_edits(state, draft)
    edits = list(dict.fromkeys([*(edit for some in adopted.values() for edit in some), *own]))
    # An edit of what another edit wrote would show words that are in neither draft.
    if not edits or any(one_line(edit.old) not in one_line(before.body) for edit in own):
        old, new = (dict.fromkeys(message.body.split("\n")) for message in (before, draft))
        gone, come = ("\n".join(line for line in a if line not in b) for a, b in ((old, new), (new, old)))
        edits = [Edit(gone, come)] if (gone or come) and len(come) < len(draft.body) / 2 else []
    return edits if sum(len(old) + len(new) for old, new in edits) <= _LONGEST_LIST else []
