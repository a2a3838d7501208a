"""A chair's decision: how it is read from JSON, what it records, and what it promises."""

import json
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from meeting_core import State, resolve_name
from meeting_formats.gates import TRIES
from meeting_formats.structured import read_json
from meeting_text import render
from meeting_types import HUMAN, Message, Post, Text, Unreadable

CHAIR = "chair"


class Call(Struct, frozen=True):
    expert: str | list[str]
    question: str


class Decision(Struct, frozen=True):
    analysis: str
    action: str
    calls: list[Call] | None = None


def decided(rounds_before: int, calls: Mapping[str, str], analysis: str = "") -> dict[str, Any]:
    """The fields of a `decision` message. `calls` holds each expert's question; a finish has none, and is no round."""
    data = {"round": rounds_before + bool(calls), "action": "ask" if calls else "finish", "calls": dict(calls)}
    return {"to": ", ".join(calls) or "all", "data": {**data, "analysis": analysis}}


def read_decision(experts: Sequence[str], rounds_before: int, lang: str, post: Post, _: str) -> Post:
    decision = read_json(post.body, Decision)
    action = resolve_name(decision.action, ("ask", "finish"))
    if action is None:
        raise Unreadable('`action` must be "ask" or "finish"')
    calls: dict[str, str] = {}
    for call in decision.calls or ():
        for written in [call.expert] if isinstance(call.expert, str) else call.expert:
            if (seat := resolve_name(written, experts)) is None:
                raise Unreadable(f"'{written[:60]}' is not an expert who can be asked; those are: {', '.join(experts)}")
            if not call.question.strip():
                raise Unreadable(f"the question for {seat} is empty")
            calls[seat] = f"{calls.get(seat, '')}\n\n{call.question.strip()}".strip()
    if bool(calls) != (action == "ask"):
        raise Unreadable('"ask" needs at least one entry in `calls`, and "finish" needs none')
    fields = decided(rounds_before, calls, decision.analysis.strip())
    return replace(post, body=render(Text("chaired/decision.md.j2", fields["data"]), lang), **fields)


def sample_decision(experts: Sequence[str], rounds_before: int, random: Random) -> str:
    if rounds_before and random.random() < 0.4:
        return json.dumps({"analysis": "The scripted chair has heard enough.", "action": "finish"})
    called = random.sample(experts, random.randint(1, len(experts))) if rounds_before else experts
    calls = [{"expert": seat, "question": "What would you do, and what is the main risk?"} for seat in called]
    return json.dumps({"analysis": "The scripted chair wants more evidence.", "action": "ask", "calls": calls})


def chaired_violation(state: State, mode: str) -> str | None:
    """Experts answer once and only when asked, the tries and rounds hold, and a draft follows a finish."""
    epoch = rounds = tries = 0
    finished = False
    owed = dict[str, Message]()
    for message in state.messages:
        if (message.author, message.type) == (HUMAN, "message"):
            epoch, rounds, tries, finished = message.index, 0, 0, False
        elif message.by == "model" and message.mode == mode and message.author != CHAIR:
            asked = owed.pop(message.author, None)
            if asked is None or (asked.index, asked.id) != (message.seen, message.in_reply_to):
                return f"{message.id} is from an expert who was not asked, or who saw past the question"
        elif message.author == CHAIR and message.type in ("pass", "dissent", "objection"):
            return f"{message.id} is a vote by the chair"
        elif message.seen < epoch:
            continue
        elif message.type == "unmarked" and message.author == CHAIR and (tries := tries + 1) > TRIES:
            return f"{message.id} is the chair's try number {tries} at one decision"
        elif message.type == "draft" and not finished:
            return f"{message.id} is a draft before the finish"
        elif message.type == "decision":
            calls = message.data.get("calls", {})
            if finished or (rounds := rounds + bool(calls)) > state.config.options["max_rounds"]:
                return f"{message.id} is a decision after the finish or the last round"
            if message.reason == "unreadable" and tries < TRIES:
                return f"{message.id} decides for a chair that had tries left"
            owed, tries, finished = dict.fromkeys(calls, message), 0, not calls
    return None
