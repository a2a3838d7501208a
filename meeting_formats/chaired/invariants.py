"""The chair's invariants, checked on a whole log: a second opinion that never asks `due`."""

from meeting_core import State
from meeting_formats.asks import TRIES
from meeting_formats.chaired.replies import CHAIR, MODE, Decided
from meeting_formats.invariants import spoke
from meeting_types import Message
from meeting_types.phrase import Phrase


def chaired_violation(state: State) -> str | None:
    """Experts answer once and only when asked, the tries and rounds hold, and a draft follows a finish."""
    epoch = rounds = tries = 0
    finished = False
    owed = dict[str, Message]()
    for message in state.messages:
        if spoke(message):
            epoch, rounds, tries, finished = message.index, 0, 0, False
        elif message.by == "model" and message.mode == MODE and message.author != CHAIR:
            asked = owed.pop(message.author, None)
            if asked is None or (asked.index, asked.id) != (message.seen, message.in_reply_to):
                return Phrase("{} is from an expert who was not asked, or who saw past the question", message.id)
        elif message.author == CHAIR and message.type in ("pass", "dissent", "objection"):
            return Phrase("{} is a vote by the chair", message.id)
        elif message.seen < epoch:
            continue
        elif (message.type, message.author, message.mode) == ("unmarked", CHAIR, MODE) and (tries := tries + 1) > TRIES:
            return Phrase("{} is the chair's try number {} at one decision", message.id, tries)
        elif message.type == "draft" and not finished:
            return Phrase("{} is a draft before the finish", message.id)
        elif message.type == "decision":
            calls = Decided.of(message).calls
            if finished or (rounds := rounds + bool(calls)) > state.config.options["max_rounds"]:
                return Phrase("{} is a decision after the finish or the last round", message.id)
            if message.reason == "unreadable" and tries < TRIES:
                return Phrase("{} decides for a chair that had tries left", message.id)
            owed, tries, finished = dict.fromkeys(calls, message), 0, not calls
    return None
