"""What the formats with gates share: a person's approvals and corrections."""

from collections.abc import Mapping, Sequence
from typing import Any

from meeting_core import State
from meeting_text import render
from meeting_types import HUMAN, Action, Message, Text, Wait, Write


def remarks(state: State) -> list[Message]:
    """What a person said in words. A correction is a message too, so that it thaws and reopens as words do."""
    return [message for message in state.find("message", author=HUMAN) if "field" not in message.data]


def corrections(state: State) -> list[Message]:
    return [message for message in state.find("message", author=HUMAN) if "field" in message.data]


def await_approval(state: State, mode: str, question: Text, data: Mapping[str, Any]) -> list[Action]:
    """Wait for a person or, under `--yes`, approve in their place and on the record."""
    if state.busy:
        return []
    if state.config.options.get("yes"):
        return [Write(state.engine_post("approve", mode, reason="yes", data=data))]
    return [Wait(render(question, state.config.lang))]


def awaits_approval(actions: Sequence[Action]) -> bool:
    return any(isinstance(action, Wait) and action.approvable for action in actions)


def unauthorised(state: State) -> str | None:
    for approval in state.find("approve"):
        if approval.by != "human" and not state.config.options.get("yes"):
            return f"{approval.id} is an approval that no person gave"
    return None
