"""What the staged formats share: asking a seat for structured output, a bounded number of times, and approvals.

A reply that cannot be used is committed as `unmarked`, and the seat is asked again and told why. After TRIES of those,
or an absence, the format decides what follows. `resume`, or another model, gives the seat fresh tries.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from meeting_core import State
from meeting_formats.closing import Closing
from meeting_formats.verdict import Verdict
from meeting_text import one_line, render
from meeting_types import CAUSES, HUMAN, Action, Message, Post, Stop, Text, Wait, Wake, Write

TRIES = 3

Reader = Callable[[Post, str], Post]
Sampler = Callable[[Random], str]
Filled = Annotated[str, msgspec.Meta(pattern=r"\S")]
Prose = str | list[str] | None


@dataclass(frozen=True)
class Ask:
    """One request to one seat. Replies count if they had seen position `since`."""

    state: State
    seat: str
    mode: str
    type: str
    since: int

    @cached_property
    def attempts(self) -> list[Message]:
        found = self.state.find(self.type, "unmarked", "absent", author=self.seat, after=self.since)
        return [message for message in found if message.mode == self.mode and message.seen >= self.since]

    @property
    def answer(self) -> Message | None:
        return next((message for message in self.attempts if message.type == self.type), None)

    @property
    def problems(self) -> list[str]:
        return [message.data["problem"] for message in self.attempts if "problem" in message.data]

    @property
    def _failures(self) -> list[Message]:
        afresh = max(self.state.resumed, self.state.model_changed(self.seat))
        return [message for message in self.attempts if message.type != self.type and message.index > afresh]

    @property
    def absent(self) -> bool:
        return any(message.type == "absent" for message in self._failures)

    @property
    def open(self) -> bool:
        """Whether it has neither been answered nor been given up."""
        return not self.answer and not self.absent and len(self._failures) < TRIES

    @property
    def excuse(self) -> str:
        """Why it was given up."""
        if self.absent:
            return f"Seat {self.seat} was absent: {CAUSES[self._failures[-1].reason or 'crash'].english}."
        return f"Seat {self.seat} gave no usable reply in {TRIES} tries; the last time, {self.problems[-1]}."

    def sent_back_for(self, reason: str) -> bool:
        return any(problem.startswith(reason) for problem in self.problems)

    def wake(self, instruction: Text, read: Reader, sample: Sampler, *, blind: bool = False) -> list[Action]:
        """A `blind` seat sees nothing past `since`, however often it is asked."""
        if self.seat in self.state.busy:
            return []
        upto = self.since if blind else self.state.tip
        wake = Wake(
            seat=self.seat, mode=self.mode, upto=upto, instruction=instruction, type=self.type, read=read, sample=sample
        )
        return [self.again(wake)]

    def again(self, wake: Wake) -> Wake:
        """The same wake, saying what was wrong with the last reply if there was one."""
        if not self.problems:
            return wake
        sent_back = {"instruction": wake.instruction.template, "problem": self.problems[-1]}
        return replace(wake, instruction=Text("workshop/again.md.j2", {**wake.instruction.variables, **sent_back}))


def insisting(closing: Closing) -> list[Action] | Verdict:
    """A closing round whose `read_draft` may send a draft back."""
    actions = closing.due()
    wake = actions[0] if isinstance(actions, list) and actions else None
    if not isinstance(wake, Wake) or wake.type != "draft":
        return actions
    since = max([closing.since, *(draft.index for draft in closing.drafts)])
    ask = Ask(closing.state, wake.seat, closing.mode, "draft", since)
    return [ask.again(wake) if ask.open else Stop(f"{ask.excuse} Resume to ask again, or with another model.")]


def recorded(state: State, post: Post, template: str, data: Any, **variables: Any) -> Post:
    """A model's structured reply as it is committed: readable in the body, and whole in `data`."""
    fields = msgspec.json.decode(msgspec.json.encode(data))
    return replace(post, body=render(Text(template, fields | variables), state.config.lang), data=fields)


def prose(value: Prose) -> str:
    """Models give a list where text was asked for about as often as not."""
    return "\n".join(f"- {one_line(item)}" for item in value) if isinstance(value, list) else (value or "").strip()


def scripted(reply: Mapping[str, Any]) -> str:
    return msgspec.json.encode(reply).decode()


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
