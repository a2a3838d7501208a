"""A chair's decision: how it is read from JSON, and what it records."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from meeting_core import one_of, resolve_name
from meeting_formats.structured import read_json, recorded
from meeting_types import Post, Unreadable
from meeting_types.phrase import Phrase, series
from meeting_types.records import Record

CHAIR, MODE = "chair", "chaired"


class Call(Struct, frozen=True):
    expert: str | list[str]
    question: str


class Decision(Struct, frozen=True):
    analysis: str
    action: str
    calls: list[Call] | None = None


class Decided(Record, frozen=True):
    """`decision`. `calls` holds each expert's question; a finish has none, and is no round."""

    round: int
    action: str
    calls: dict[str, str]
    analysis: str


def decided(rounds_before: int, calls: Mapping[str, str], analysis: str = "") -> dict[str, Any]:
    record = Decided(rounds_before + bool(calls), "ask" if calls else "finish", dict(calls), analysis)
    return {"to": ", ".join(calls) or "all", "data": record.data}


def read_decision(experts: Sequence[str], rounds_before: int, post: Post, _: str) -> Post:
    decision = read_json(post.body, Decision)
    action = one_of(decision.action, {"ask": (), "finish": ()}, "`action`")
    calls: dict[str, str] = {}
    for call in decision.calls or ():
        for written in [call.expert] if isinstance(call.expert, str) else call.expert:
            if (seat := resolve_name(written, experts)) is None:
                raise Unreadable(
                    Phrase("'{}' is not an expert who can be asked; those are: {}", written[:60], series(experts))
                )
            if not call.question.strip():
                raise Unreadable(Phrase("the question for {} is empty", seat))
            calls[seat] = f"{calls.get(seat, '')}\n\n{call.question.strip()}".strip()
    if bool(calls) != (action == "ask"):
        raise Unreadable(Phrase('"ask" needs at least one entry in `calls`, and "finish" needs none'))
    fields = decided(rounds_before, calls, decision.analysis.strip())
    return recorded(replace(post, to=fields["to"]), "chaired/decision.md.j2", fields["data"])
