"""Lists and pairs as people type them: in JSON, with a Chinese keyboard, or after a Windows shell ate the quotes."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from meeting_api.setup.options import values_of
from meeting_core import require_seat
from meeting_seats.models import LEVELS, QUOTES, with_model
from meeting_text import split_list
from meeting_types import Seat, UserError
from meeting_types.phrase import Phrase, series

# Tried once for each run of blanks, and not at each of its lines, which would take quadratic time.
_LINE_END = r"(?<!\s)[^\S\n]*+\n"
_QUOTED_KEY = re.compile(
    rf"(?:^|(?<=[{QUOTES}])\s*+[,，;；、]|(?<=[{QUOTES}]){_LINE_END})\s*+[{QUOTES}]([^{QUOTES}\n]{{1,64}})[{QUOTES}]\s*[:：=＝]"
)
_BARE_KEY = re.compile(rf"(?:^|[,，;；、]|{_LINE_END})\s*+([\w-]{{1,64}})\s*[:：]")
_ASSIGNED_KEY = re.compile(rf"(?:^|[,，;；、]|{_LINE_END})\s*+([\w-]{{1,64}})\s*[=＝]")


def globs_of(options: Mapping[str, Any], name: str) -> tuple[str, ...]:
    """Also from a list with commas, and with the braces that a .gitignore lacks: either would match nothing."""
    globs: list[str] = []
    for glob in (glob for value in values_of(options, name) for glob in re.findall(r"(?:\{[^{}]*\}|[^,，])+", value)):
        if len(parts := re.split(r"\{([^{}]*,[^{}]*)\}", glob.strip(), maxsplit=1)) == 1:
            globs += filter(None, parts)
        else:
            globs += [parts[0] + option.strip() + parts[2] for option in parts[1].split(",")]
    return tuple(dict.fromkeys(globs))


def by_seat(value: str | Mapping[str, str], seats: Sequence[str], where: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for written, text in _pairs(value, where) if isinstance(value, str) else value.items():
        seat = require_seat(written, seats, where)
        if seat in found:
            raise UserError(Phrase("{} names the seat '{}' twice. Keep one.", where, seat))
        if not isinstance(text, str):
            raise UserError(Phrase("{}: the value for '{}' must be text, in quotes.", where, seat))
        found[seat] = text.strip()
    return found


def _pairs(text: str, where: str) -> list[tuple[str, str]]:
    text = text.strip("\ufeff \t\r\n\u3000")
    if re.fullmatch(rf"[{QUOTES}]\s*[{{｛].*[}}｝]\s*[{QUOTES}]", text, re.DOTALL):
        text = text[1:-1].strip()
    try:
        if text.startswith("{"):
            pairs: list[tuple[str, str]] = json.loads(text, object_pairs_hook=list, strict=False)
            return pairs
    except (ValueError, RecursionError):
        pass
    unreadable = UserError(
        Phrase("{} cannot be read. Write {} or a=…,b=… with the names of seats.", where, '{"a": "…", "b": "…"}')
    )
    if text.startswith(("{", "｛")):
        if not text.endswith(("}", "｝")):
            raise unreadable
        text = text[1:-1].strip().replace('\\"', '"')
    key = next((key for key in (_QUOTED_KEY, _ASSIGNED_KEY, _BARE_KEY) if key.match(text)), None)
    if key is None:
        raise unreadable
    parts = key.split(text.rstrip(",，;； \r\n"))[1:]
    values = [value.strip() for value in parts[1::2]]
    # A key left inside a value means that a comma is missing.
    if any(re.search(rf"[{QUOTES}]\s*[{QUOTES}][\w-]+[{QUOTES}]\s*[:：]", value) for value in values):
        raise unreadable
    unquoted = [v[1:-1] if len(v) > 1 and v[0] in QUOTES and v[-1] in QUOTES else v for v in values]
    return list(zip(parts[::2], unquoted, strict=True))


def with_models(seats: Sequence[Seat], models: str | Mapping[str, str]) -> tuple[Seat, ...]:
    """Apply `--models`: pairs, one model for all seats, or a list in seat order."""
    names = [seat.name for seat in seats]
    if not isinstance(models, str) or re.search("[{｛=＝]", models):
        chosen = by_seat(models, names, "--models")
    elif len(items := split_list(models)) < 2 or (len(items) == 2 and items[1].lower() in LEVELS):
        chosen = dict.fromkeys(names, models)
    elif len(items) == len(names):
        chosen = dict(zip(names, items, strict=True))
    else:
        raise UserError(
            Phrase(
                "--models lists {} models for the seats {}. Give one for all, one for each, or pairs such as {}={}.",
                len(items),
                series(names),
                names[0],
                items[0],
            )
        )
    return tuple(with_model(seat, chosen[seat.name], "--models") if seat.name in chosen else seat for seat in seats)
