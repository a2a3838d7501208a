"""Replaying a log through the pure rules, to find the first message that they would not have allowed."""

from collections import defaultdict

import msgspec
from msgspec.structs import replace

from meeting_core import State
from meeting_formats.asks import Reader
from meeting_formats.base import BaseFormat
from meeting_formats.revising.changes import Revised
from meeting_text.quoting import unquoted
from meeting_types import ENGINE, HUMAN, Action, Check, Message, Post, Setup, UserError, Wake, Write
from meeting_types.phrase import Code, Phrase


class Replay:
    """Which seats were busy is not in the log, so a reply may answer any wake offered since the seat's last."""

    def __init__(self, rules: BaseFormat, setup: Setup) -> None:
        self.state = State(setup)
        self._rules = rules
        self._offered: defaultdict[str, dict[tuple[int, str], Wake]] = defaultdict(dict)

    def step(self, message: Message) -> str | None:
        """Take the next message, or say what is wrong with it."""
        actions = list(self._rules.due(self.state))
        for action in actions:
            if isinstance(action, Wake):
                self._offered[action.seat][action.upto, action.mode] = action
        if HUMAN in (message.author, message.by):
            allowed = message.author == message.by and message.type not in _NOT_A_PERSONS
            problem: str | None = None if allowed else Phrase("is not a person's to write")
        elif message.by == "model" or message.type == "absent":
            problem = self._judge_reply(message)
        else:
            problem = self._judge_engine(message, actions)
        if problem:
            return Phrase(
                "{}, a `{}` in the phase {}, {}", message.id, message.type, Code(self._rules.phase(self.state)), problem
            )
        self.state.add(message)
        return None

    def _judge_reply(self, message: Message) -> str | None:
        wake = self._offered.pop(message.author, {}).get((message.seen, message.mode))
        if wake is None:
            return Phrase(
                "is out of turn: {} was not due to speak having seen {}", message.author, message.seen_at[:12]
            )
        if message.type not in (wake.type, "unmarked", "absent", *(marker.type for marker in wake.markers)):
            return Phrase("is out of turn: that turn did not allow this type")
        if message.type == "draft" and Revised.of(message).revises and Revised.of(message).source and wake.read:
            return _misrevised(wake.read, message)
        return None

    def _judge_engine(self, message: Message, actions: list[Action]) -> str | None:
        config = self.state.config
        for action in actions:
            if isinstance(action, Write) and (action.post.author, action.post.type) == (message.author, message.type):
                return _differs(action, message)
            if isinstance(action, Check) and (ENGINE, action.type) == (message.author, message.type):
                return None
            budgeted = config.budget_tokens or config.budget_usd or config.timeout
            if isinstance(action, Wake) and action.optional and budgeted and message.type == "wrap-up":
                return None
        return Phrase("is out of turn: the rules did not call for it")


_NOT_A_PERSONS = ("concluded", "draft", "pass", "dissent", "objection", "abstain", "absent", "freezing", "all-freezing")


def _misrevised(read: Reader, draft: Message) -> str | None:
    """The data of a draft that code made is what the writer's orders give when they are read again."""
    reply = Post(author=draft.author, type="draft", mode=draft.mode, by="model", seen=draft.seen)
    try:
        made = read(replace(reply, body=Revised.of(draft).orders), "")
    except UserError as problem:
        return Phrase("has edits that cannot be made: {}", problem)
    same = Revised.of(made).source == Revised.of(draft).source
    return None if same else Phrase("has data that does not follow from the edits that its writer chose")


def _differs(write: Write, message: Message) -> str | None:
    expected = msgspec.json.decode(msgspec.json.encode(write.post.data))
    found = msgspec.json.decode(msgspec.json.encode(message.data))
    if message.reason != write.post.reason or expected != found:
        source = Phrase("the votes, which give") if message.type == "concluded" else Phrase("the log, which gives")
        due = f"{write.post.reason or ''} {expected or ''}".strip()
        return Phrase("does not follow from {} {}", source, due)
    if any(message.files.get(path) != text for path, text in write.post.files.items()):
        return Phrase("carries a file that does not follow from the log")
    text, position = unquoted("\n".join(message.files.get(path, "") for path in write.files)), 0
    if write.quotes and write.quotes[0] not in text.partition("\n")[0]:
        return Phrase("carries a verdict that does not follow from the votes, which give {}", write.quotes[0])
    for quote in map(unquoted, write.quotes):
        position = text.find(quote, position)
        if position < 0:
            return Phrase("carries a result that alters the draft or leaves out a dissent or a remark")
        position += len(quote)
    return None
