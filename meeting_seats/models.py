"""A seat's model and thinking level, as people type them."""

import re
import unicodedata
from typing import Literal, get_args

from msgspec.structs import replace

from meeting_text import split_list, suggest
from meeting_types import Seat, UserError
from meeting_types.phrase import Phrase, series

Thinking = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"]
LEVELS: tuple[str, ...] = get_args(Thinking)
QUOTES = "\"'“”‘’＂＇「」"


def with_model(seat: Seat, written: str, where: str) -> Seat:
    """Apply `model[, thinking]`, where either may be `default`."""
    parts = [part.strip(f" \t`{QUOTES}") for part in split_list(unicodedata.normalize("NFKC", written), ",、;")]
    if not 1 <= len(parts) <= 2 or re.search(r"\s", parts[0]) or parts[0].startswith("-"):
        raise UserError(
            Phrase("{}: '{}' is not a model. Write MODEL or MODEL, THINKING, or default.", where, written.strip())
        )
    model, level = parts[0], parts[1].lower() if parts[1:] else seat.thinking
    if level not in (*LEVELS, "default", None):
        raise UserError(
            Phrase(
                "{}: '{}' is no thinking level.{} Use {}.", where, level, suggest(level or "", LEVELS), series(LEVELS)
            )
        )
    return replace(
        seat, model=None if model.lower() == "default" else model, thinking=None if level == "default" else level
    )
