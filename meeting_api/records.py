"""What the API answers with, beside the records of `meeting_types`."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from meeting_types import Message


class Conclusion(Struct, frozen=True, kw_only=True):
    """`text` is all of `result.md`, `dissents` are those that stand, and `data` is all that `concluded` records.

    `decision` is a short paragraph of plain text. `choice` is the final majority of `--choices`, and None on a tie.
    `remarks` are the voters' other replies that the result quotes: the words beside a pass or an abstention, and a
    first try that was asked again. `models` and `tokens` are by seat, and None where they are unknown.
    """

    outcome: str
    decision: str = ""
    choice: str | None = None
    votes: Mapping[str, str]
    draft: str
    dissents: tuple[Message, ...]
    text: str
    data: Mapping[str, Any]
    remarks: tuple[Message, ...] = ()
    models: Mapping[str, str | None] = {}
    tokens: Mapping[str, int | None] = {}


class PhaseChange(Struct, frozen=True):
    phase: str
    message: str
    time: float


class Verification(Struct, frozen=True, kw_only=True):
    """`commit` is the first that breaks a rule, and `messages` counts the good ones before it."""

    ok: bool
    messages: int
    commit: str | None = None
    problem: str | None = None
    #: The discussion's language, in which the problem is told.
    lang: str = "en"
