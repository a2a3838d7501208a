"""The prompt of a wake: what the seat has not read, within the room that its model has."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from meeting_core import VOTES, State, in_reading_order
from meeting_evidence.brief import Brief
from meeting_evidence.evidence import Evidence, retakes
from meeting_seats import fitting
from meeting_seats.fitting import MESSAGES_ROOM, SHORTEST_CUT, Answer, FittedMessages, cut
from meeting_seats.window import UNLIMITED, size
from meeting_text import render
from meeting_text.quoting import enclosed
from meeting_types import HUMAN, Message, Post, Reading, Setup, Text, Wake
from meeting_types.records import Retaken

LOOKUP_ROUNDS = 4
#: In characters. With the rules and the turn's instruction, a first prompt stays under 100,000.
BRIEF_ROOM = 94_000
MAP_ROOM = 12_000
#: In bytes: the headings of the parts that an empty prompt lacks.
_HEADINGS = 300
#: In bytes: how much of the question a later prompt repeats.
REMINDER_ROOM = 3_000
#: How many of the messages that one has crossed are named.
_MOST_CROSSED = 3

_NO_NEWS = FittedMessages([], [], 0)
_BOOKKEEPING = {"concluded", "config", "resumed", "wrap-up"}
_BLIND = {*VOTES, "unmarked"}


class Composed(NamedTuple):
    """`brief` says how much of the snapshot a fresh prompt quotes, and `shared` how much of its start all seats get."""

    text: str
    abridged: bool = False
    brief: Reading | None = None
    shared: int = 0


@dataclass
class Turn:
    """One wake, and what has passed in it so far.

    `answers` are the look-ups answered in it, of which the last `new_answers` are not yet shown. `rounds_left` is how
    many more replies may be requests. `sent_back` is a draft that the seat must correct.
    """

    state: State
    wake: Wake
    evidence: Evidence
    rounds_left: int = LOOKUP_ROUNDS
    answers: Sequence[Answer] = ()
    new_answers: int = 0
    dropped_lookups: int = 0
    sent_back: Post | None = None

    def __post_init__(self) -> None:
        # Fixed now, so that a prompt which is put again is the same prompt. Only talk can cross.
        busy = self.state.busy if self.wake.optional == "talk" else ()
        self.still_writing = [seat for seat in self.state.seats if seat in busy and seat != self.wake.seat]

    def fresh(self, room: int, system: str, earlier: Sequence[Answer] = ()) -> Composed:
        """A prompt that stands alone, beside the `system` text. `earlier` are the seat's look-ups of earlier turns."""
        setup, answers = self.state.setup, [*earlier, *self.answers]
        news = self._worth_reading(self.state.messages[: self.wake.upto])
        code = self._brief(fitting.room_for_brief(setup, room))
        # First comes what every prompt must hold.
        brief, diffs = code.reading if code else None, dict.fromkeys(code.diffs if code else (), "")
        if room < UNLIMITED:
            room -= size(self._shared(brief, diffs=diffs) + self._render(fresh=True, brief=brief)) + _HEADINGS
        room -= size(system)
        question = cut(setup.question, max(room // 2, SHORTEST_CUT))
        essential = sum(map(size, fitting.essential_bodies(news, room).values()))
        room -= size(question) + essential
        # The other parts share what is left.
        share = fitting.fair_shares(
            room,
            background=size(setup.background),
            code=size(code.all_text) if code else 0,
            messages=fitting.room_for_messages(news) - essential,
            answers=fitting.room_for_answers(answers),
            cited=size(self._cited(room)),
        )
        if code and share["code"] < size(code.all_text):
            code = self._brief(share["code"])
        brief = code.reading if code else None
        messages = fitting.fit_messages(news, fitting.essential_bodies(news, room), share["messages"])
        background, cited = cut(setup.background, share["background"]), self._cited(share["cited"])
        answers = fitting.fit_answers(answers, share["answers"])
        shown: dict[str, Any] = {"code": code.text, "diffs": code.diffs} if code else {}
        shared = self._shared(brief, question=question, background=background, **shown)
        text = shared + self._render(messages, answers, fresh=True, brief=brief, cited=cited)
        whole = (question, background) == (setup.question, setup.background) and messages.whole
        return Composed(text, not whole, brief, len(shared))

    def following_on(self, brief: Reading | None, room: int = UNLIMITED) -> Composed:
        """A prompt for a conversation that holds the seat's last reply, and which began with this brief."""
        state, seat = self.state, self.wake.seat
        if self.answers or self.sent_back:
            answers = self.answers[len(self.answers) - self.new_answers :]
            return Composed(self._render(fresh=False, brief=brief, answers=answers, within_the_turn=True))
        news = self._worth_reading(state.messages[state.read_point(seat) : self.wake.upto])
        own = [message for message in news if message.author == seat and message.by == "model"]
        news = [message for message in news if message.author != seat or message.by != "model"]
        messages = fitting.fit_messages(news, fitting.essential_bodies(news, 2 * MESSAGES_ROOM), MESSAGES_ROOM)
        # Each reminder stays in the conversation, so a small window gets a shorter one.
        reminder = fitting.without_middle(state.setup.question, min(REMINDER_ROOM, max(room // 32, SHORTEST_CUT)))
        cited = self._cited(MESSAGES_ROOM, going_on=True)
        text = self._render(messages, fresh=False, brief=brief, own=own, cited=cited, reminder=reminder)
        return Composed(text, not messages.whole)

    def may_look_up(self, brief: Reading | None) -> bool:
        return brief is not None and not brief.whole and not self.state.seats[self.wake.seat].reads_files

    def _shared(self, brief: Reading | None, **parts: Any) -> str:
        blank = dict.fromkeys(("question", "background", "code", "diffs"), "")
        variables = {"turn": self, "state": self.state, "brief": brief, "may_look_up": self.may_look_up(brief)}
        return render(Text("prompts/shared.md.j2", blank | parts | variables)) + "\n\n"

    def _render(self, news: FittedMessages = _NO_NEWS, answers: Sequence[Answer] = (), **parts: Any) -> str:
        state = self.state
        variables = {
            **dict.fromkeys(("cited", "within_the_turn", "own"), ""),
            **parts,
            "messages": [(message, enclosed(body)) for message, body in news.shown],
            "outdated": self._outdated(message for message, _ in news.shown),
            "crossed": {message.id: self._crossed(message) for message, _ in news.shown},
            "summarised": news.summarised,
            "dropped": news.dropped,
            "turn": self,
            "sent_back": enclosed(self.sent_back.body) if self.sent_back else "",
            "state": state,
            "may_look_up": self.may_look_up(parts["brief"]),
            "answers": [Answer(*map(enclosed, answer)) for answer in answers],
            "instruction": render(self.wake.instruction, state.config.lang),
        }
        return render(Text("prompts/wake.md.j2", variables))

    def _brief(self, room: int) -> Brief | None:
        if not self.state.config.codebase:
            return None
        text, reading, diffs = _brief_within(self.evidence, room, self.wake.map_only)
        reading = Reading(map_only=True) if self.wake.map_only else reading
        return Brief(enclosed(text), reading, {name: enclosed(diff).rstrip() for name, diff in diffs.items()})

    def _outdated(self, messages: Iterable[Message]) -> dict[str, list[str]]:
        """By message, its citations of files that have changed since its author saw them."""
        changed = {path: m.index for m in retakes(self.state, self.wake.upto) for path in Retaken.of(m).changes}
        return {m.id: [c.written for c in m.citations if changed.get(c.path, 0) > m.seen] for m in messages}

    def _crossed(self, message: Message) -> str:
        """What was said while it was being written, the reader's own words first. Votes are known to be blind."""
        if message.by != "model" or message.type in _BLIND or not message.seen:
            return ""
        meanwhile = self.state.messages[message.seen : message.index - 1]
        said = [m for m in meanwhile if m.author != message.author and m.by != "engine" and m.body]
        named = sorted(said, key=lambda m: m.author not in (self.wake.seat, HUMAN))[:_MOST_CROSSED]
        more = len(said) - len(named)
        return ", ".join(m.id for m in named) + (f" and {more} more" if more else "")

    def _last_voted_on(self) -> Message | None:
        """The last draft whose cited lines are in the seat's conversation, which began with its last brief."""
        for reply in reversed(self.state.replies(self.wake.seat)):
            if reply.seen and (shown := self.state.messages[reply.seen - 1]).type == "draft":
                return shown
            if reply.brief:
                break
        return None

    def _cited(self, room: int, *, going_on: bool = False) -> str:
        """For a voter, the lines that the draft cites. Those that a conversation `going_on` holds are only named."""
        last = self.state.messages[self.wake.upto - 1] if self.wake.upto else None
        if not last or last.type != "draft" or not any(citation.lines for citation in last.citations):
            return ""
        earlier = self._last_voted_on() if going_on else None
        text = enclosed(
            render(Text("prompts/cited.md.j2", {"draft": last, "known": earlier.citations if earlier else ()}))
        )
        return cut(text, room) if room >= min(size(text), SHORTEST_CUT) else ""

    def _worth_reading(self, messages: Sequence[Message]) -> list[Message]:
        said = (m for m in messages if m.type not in _BOOKKEEPING and (m.by == "model" or m.body))
        return in_reading_order(said, self.state.seats)


def opening_brief(evidence: Evidence, setup: Setup, room: int) -> Brief:
    return _brief_within(evidence, fitting.room_for_brief(setup, room), map_only=False)


def _brief_within(evidence: Evidence, room: int, map_only: bool) -> Brief:
    brief = evidence.brief(min(room, MAP_ROOM if map_only else BRIEF_ROOM), map_only)
    used = size(brief.all_text)
    return brief if used <= room else evidence.brief(len(brief.all_text) * room // used, map_only)
