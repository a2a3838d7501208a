"""The promises of the talk and the closing round, checked on a whole log.

This is a second opinion: it is written from the promises, and shares with the rules only how an edit is made.
"""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from meeting_core import VOTES, State
from meeting_formats.revising.changes import Revised, apply, recorded_edits
from meeting_text.edits import wording_of
from meeting_types import HUMAN, Message, Unreadable
from meeting_types.phrase import Phrase
from meeting_types.records import Attempt, Result

_CLOSING_ORDER = {"all-freezing": 1, "draft": 2, "concluded": 3}


def spoke(message: Message) -> bool:
    """Whether this is a person's words, after which what was decided no longer counts."""
    return (message.author, message.type) == (HUMAN, "message")


def closing_violation(state: State) -> str | None:
    """A result is of a draft that had heard the person, and `consensus` means that every model passed it."""
    epoch, latest = 0, dict[str, Message]()
    for message in state.messages:
        if spoke(message):
            epoch, latest = message.index, {}
        elif message.type in ("pass", "dissent", "objection") and message.seen >= epoch:
            latest[message.author] = message
        elif message.type == "concluded" and (result := Result.of(message)).draft:
            draft = state.by_id[result.draft]
            if draft.seen < epoch:
                return Phrase("{} concludes a draft that was written before a person spoke", message.id)
            for seat, vote in result.votes.items():
                own = latest.get(seat)
                signed = own is not None and (own.type, own.by, own.seen) == ("pass", "model", draft.index)
                if (vote == "pass" or result.outcome == "consensus") and not signed:
                    return Phrase("{} claims that {} passed {}, and its model did not", message.id, seat, draft.id)
                since = state.messages[own.seen : draft.index] if own else []
                stands = own and own.type != "pass" and not any(other.author == HUMAN for other in since)
                if stands and not state.model_changed(seat) and result.outcome != "split":
                    return Phrase("{} leaves out the standing dissent of {}", message.id, seat)
    return _words_left_out(state) or next(filter(None, (_misrevised(state, m) for m in state.find("draft"))), None)


def _misrevised(state: State, draft: Message) -> str | None:
    """A draft that code made is the one before it, with the edits that its writer chose and no other change."""
    revised = Revised.of(draft)
    if not revised.revises:
        return None
    before, objections = state.by_id.get(revised.revises), [state.by_id.get(name) for name in revised.adopted]
    if not before or not all(m and (m.type, m.seen) == ("objection", before.index) for m in objections):
        return Phrase("{} adopts what is no objection to the draft that it revises", draft.id)
    adopted, own = recorded_edits(state, draft)
    with suppress(Unreadable):
        text = apply(before.body, adopted, own) if adopted or own else before.body
        # A text that is rendered from JSON may come out in other words. The replay checks its data.
        if text == draft.body or (Revised.of(before).source and (adopted or own)):
            return None
    return Phrase("{} does not follow from {} and the edits that its writer chose", draft.id, before.id)


def _words_left_out(state: State) -> str | None:
    """A document that gives the votes on a draft holds all that the voters wrote on it, and on a dissent's draft."""
    written: dict[tuple[str, int], list[Message]] = {}
    for message in state.messages:
        if message.by == "model" and Attempt.of(message).number and message.index > state.model_changed(message.author):
            if message.type == "pass" and (message.truncated or Attempt.of(message).problem):
                return Phrase("{} is a doubtful reply that was taken for a pass", message.id)
            written.setdefault((message.author, message.seen), []).append(message)
        elif message.by == "engine" and message.files and (result := Result.of(message)).draft and result.votes:
            final, text = state.by_id[result.draft], _letters(" ".join(message.files.values()))
            last_votes = {seat: tries for (seat, _), tries in written.items() if tries[-1].type in VOTES}
            due = [tries for (_, seen), tries in written.items() if seen == final.index]
            if isinstance(votes := result.votes, dict):
                due += [last_votes.get(seat, []) for seat in votes if votes[seat] in ("dissent", "objection")]
            said = [(reply.id, words) for tries in due for reply in tries for words in wording_of(reply.body)]
            if lost := [reply for reply, words in said if _letters(words) not in text]:
                return Phrase("{} leaves out what a voter wrote in {}", message.id, lost[0])
    return None


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)


def talk_violation(state: State, seats: Sequence[str], mode: str) -> str | None:
    """Openings are blind, quotas and the lead hold, and phases only go forward until a person speaks."""
    quota, epoch, stage = state.config.max_meeting, 0, 0
    total, recent = Counter[str](), Counter[str]()
    frozen, down = set[str](), set[str]()
    slowest_at = [0]
    for message in state.messages:
        seat, current = message.author, message.seen >= epoch
        if spoke(message):
            epoch, stage, recent, frozen = message.index, 0, Counter(), set()
        elif message.type == "resumed":
            down = set()
        elif message.type == "absent":
            down.add(seat)
        elif message.by == "model":
            down.discard(seat)
        if message.by == "model" and message.mode == mode:
            if not total[seat] and message.seen:
                return Phrase("{} is an opening that was not blind", message.id)
            if total[seat] >= quota and current and recent[seat]:
                return Phrase("{} is past its seat's quota", message.id)
            if current and (stage or seat in frozen):
                return Phrase("{} is talk after its seat was frozen", message.id)
            if current and recent[seat] - slowest_at[message.seen] >= 2:
                return Phrase("{} is more than two messages ahead of the slowest seat", message.id)
            if message.type != "unmarked":
                total[seat] += 1
                recent[seat] += current
        if message.type == "freezing" and (current or message.by == "engine"):
            frozen.add(seat)
        if message.type in _CLOSING_ORDER and (current or message.by == "engine"):
            if _CLOSING_ORDER[message.type] < min(stage, 2) or (message.type == "draft" and not stage):
                return Phrase("{}, a `{}`, takes the phases out of order", message.id, message.type)
            stage = _CLOSING_ORDER[message.type]
        talking = [s for s in seats if s not in frozen | down and (total[s] < quota or not recent[s])]
        slowest_at.append(min((recent[s] for s in talking), default=0))
    return None
