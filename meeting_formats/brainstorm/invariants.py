"""The brainstorm's invariants, checked on a whole log: a second opinion that never asks `due`."""

from meeting_core import State
from meeting_formats.brainstorm.replies import MODE
from meeting_formats.invariants import spoke, talk_violation
from meeting_types.phrase import Phrase


def board_violation(state: State) -> str | None:
    """Posts answer only what they saw, an agreement wakes nobody, and a majority to conclude ends the talk."""
    epoch = majority = 0
    voted, read = set[str](), dict[str, int]()
    for message in state.messages:
        seat = message.author
        if spoke(message):
            epoch, majority, voted = message.index, 0, set()
        elif message.reason == "majority" and not majority:
            return Phrase("{} claims a majority to conclude, and there is none", message.id)
        elif message.by == "model" and message.mode == MODE:
            target = state.by_id.get(message.in_reply_to or "")
            if message.in_reply_to and (target is None or target.index > message.seen):
                return Phrase("{} answers a post that its seat had not seen", message.id)
            news = (m for m in state.messages[read.get(seat, 0) : message.seen] if m.author != seat)
            if seat in read and not any(m.by != "engine" and m.type not in ("agree", "conclude") for m in news):
                return Phrase("{} is from a seat that had nothing new to read", message.id)
            if majority and message.seen >= majority:
                return Phrase("{} is talk after a majority voted to conclude", message.id)
            read[seat] = message.seen
            if message.type == "conclude" and message.seen >= epoch:
                voted.add(seat)
                majority = majority or (message.index if 2 * len(voted) > len(state.seats) else 0)
    return None


def turn_violation(state: State) -> str | None:
    return talk_violation(state, list(state.seats), MODE)
