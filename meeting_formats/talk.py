"""Free talk: blind openings, then each seat at its own pace until all are frozen.

A seat talks while it is up, not frozen and inside its quota. It is woken by an unread message, unless that would put
it more than LEAD messages ahead of the slowest seat still talking. A person's message thaws everyone, owes each seat
one turn and restarts the count of the lead. The talk is over when every seat has its `all-freezing`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from meeting_core import State
from meeting_types import CAUSES, Action, Marker, Stop, Text, Wake, Write
from meeting_types.failure import cause_in_words
from meeting_types.phrase import Phrase, sentences, series
from meeting_types.records import Absence

LEAD = 2
FREEZE = Marker("freeze", "freezing", "I have nothing new to add; wake me for the vote")


def opening(seat: str, mode: str = "meeting") -> Wake:
    return Wake(seat=seat, mode=mode, upto=0, instruction=Text("prompts/opening.md.j2"))


def turn(state: State, seat: str, turns_left: int, mode: str = "meeting") -> Wake:
    instruction = Text("prompts/turn.md.j2", {"turns_left": turns_left, "person_spoke": bool(state.epoch)})
    return Wake(seat=seat, mode=mode, upto=state.tip, instruction=instruction, markers=(FREEZE,), optional="talk")


def halt(state: State, seats: Sequence[str], fewest: int, *, opening: Sequence[str] = ()) -> list[Action] | None:
    """Stop, once the wakes in flight are in, if too few seats are up or an `opening` one has a lasting failure."""
    absences = [absence for seat in seats if (absence := state.absence(seat))]
    unopened = [absence for absence in absences if absence.author in opening and not state.replies(absence.author)]
    lasting = any(CAUSES[absence.reason or "crash"].lasting for absence in unopened)
    if not lasting and len(seats) - len(absences) >= fewest:
        return None
    if state.busy:
        return []
    by_cause: dict[tuple[str, Absence], list[str]] = {}
    for absence in absences:
        by_cause.setdefault((absence.reason or "crash", Absence.of(absence)), []).append(absence.author)
    causes = [
        Phrase(
            "{}: {}; {}, then resume.",
            Phrase("Seat {}", *names) if len(names) == 1 else Phrase("For each of {}", series(names)),
            cause_in_words(code, it.status, it.resets),
            Phrase(CAUSES[code].fix),
        )
        for (code, it), names in by_cause.items()
    ]
    return [Stop(sentences(*causes) if lasting else sentences(Phrase("Too few seats are up."), *causes))]


@dataclass(frozen=True)
class Talk:
    """`opening(seat)` and `turn(seat, turns_left)` make the wakes, both in `mode`.

    Only what was said having seen position `start` belongs to this talk. `waking` are the types that wake a peer.
    `ended` is a reason code by which the format itself ends the talk, as a wrap-up would.
    """

    state: State
    seats: Sequence[str]
    mode: str
    opening: Callable[[str], Wake]
    turn: Callable[[str, int], Wake]
    start: int = 0
    waking: Sequence[str] = ("message",)
    ended: str | None = None
    fewest: int = 2

    @property
    def since(self) -> int:
        """Freezes, drafts and votes count only if they had seen this position."""
        return max(self.start, self.state.epoch)

    def due(self) -> list[Action] | None:
        """The next steps, or None once the talk is over."""
        state = self.state
        if state.last("all-freezing", after=self.since):
            return self._all_freezing() or None
        if (openings := self.openings()) is not None:
            return openings
        talking = [seat for seat in state.up(self.seats) if not self._frozen(seat)]
        if not talking:
            return [] if state.busy else self._all_freezing()
        left = {seat: self._turns_left(seat) for seat in talking}
        idle = [seat for seat in talking if seat not in state.busy]
        spent: list[Action] = [self._freeze(seat, "quota") for seat in idle if not left[seat]]
        wrap_up = state.last("wrap-up", after=self.since)
        ended = (wrap_up.reason or "wrap-up") if wrap_up else self.ended
        wakes = [] if ended else self._turns(idle, left)
        if spent or wakes or state.busy:
            return spent + wakes
        if ended:
            return [self._freeze(seat, ended) for seat in talking]
        # One at a time: freezing the slowest may free a seat that the lead was holding back.
        return [self._freeze(min(talking, key=lambda seat: state.has_unread(seat, self.waking)), "quiet")]

    def openings(self) -> list[Action] | None:
        """The next steps until every seat has opened or is absent, and None from then on while enough are up."""
        state = self.state
        if (stop := halt(state, self.seats, self.fewest, opening=self.seats)) is not None:
            return stop
        unopened = [seat for seat in state.up(self.seats) if not state.turns(seat, self.mode, self.start)]
        return [self.opening(seat) for seat in unopened if seat not in state.busy] if unopened else None

    def _turns(self, idle: Sequence[str], left: dict[str, int]) -> list[Action]:
        state = self.state
        made = {seat: state.turns(seat, self.mode, self.since) for seat in left if left[seat]}
        slowest = min(made.values(), default=0)
        return [
            self.turn(seat, left[seat])
            for seat in idle
            if left[seat] and made[seat] - slowest < LEAD and state.has_unread(seat, self.waking)
        ]

    def _turns_left(self, seat: str) -> int:
        owed = 0 if self.state.turns(seat, self.mode, self.since) else 1
        return max(owed, self.state.config.max_meeting - self.state.turns(seat, self.mode, self.start))

    def _frozen(self, seat: str) -> bool:
        freezing = self.state.last("freezing", author=seat, after=self.since)
        return freezing is not None and (freezing.by == "engine" or freezing.seen >= self.since)

    def _freeze(self, seat: str, reason: str) -> Write:
        return Write(self.state.engine_post("freezing", self.mode, seat=seat, reason=reason))

    def _all_freezing(self) -> list[Action]:
        return [
            Write(self.state.engine_post("all-freezing", "all-freezing", seat=seat, reason="all-frozen"))
            for seat in self.seats
            if not self.state.last("all-freezing", author=seat, after=self.since)
        ]
